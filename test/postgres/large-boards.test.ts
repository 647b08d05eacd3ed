import pg from 'pg';
import { describe, vi } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { testLargeBoards } from '../board/large-boards.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testLargeBoards(async () => {
    const query = vi.spyOn(pg.Client.prototype, 'query');
    return { store: await openPostgresStore(scratchStore().url), reads: () => query.mock.calls.length };
  });
});
