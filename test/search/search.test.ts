import { describe } from 'vitest';
import { openRuntime } from '../support/runtime.js';
import { listTests } from './lists.js';
import { searchTests } from './searches.js';

describe('on SQLite', () => {
  listTests(openRuntime);
  searchTests(openRuntime);
});
