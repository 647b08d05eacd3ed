import { describe } from 'vitest';
import { likeXState } from '../actors/like-xstate-contract.js';
import { scratchFolder } from '../support/scratch.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  likeXState({ optionsFor: () => ({ home: scratchFolder(), store: scratchStore().url }), runs: 25, seed: 2 });
});
