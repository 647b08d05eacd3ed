import { describe } from 'vitest';
import { openRuntime } from '../support/runtime.js';
import { listTests } from './lists.js';

describe('lists', () => listTests(openRuntime));
