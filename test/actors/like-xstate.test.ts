import { scratchFolder } from '../support/scratch.js';
import { likeXState } from './like-xstate-contract.js';

likeXState({
  optionsFor: () => ({ home: scratchFolder() }),
  runs: Number(process.env.RUNS ?? 40),
  seed: Number(process.env.SEED ?? 1),
});
