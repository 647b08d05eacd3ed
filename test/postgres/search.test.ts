import { describe } from 'vitest';
import { listTests } from '../search/lists.js';
import { searchTests } from '../search/searches.js';
import { openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  const open = (options) => openRuntime({ store: scratchStore().url, ...options });
  listTests(open);
  searchTests(open);
});
