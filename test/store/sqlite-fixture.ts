import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { onTestFinished } from 'vitest';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';

export const scratchPath = () => join(scratchFolder(), 'store.db');

export async function openStore(path, options = {}) {
  const store = await openSqliteStore(path, options);
  onTestFinished(() => store.close());
  return store;
}

/** Reaches the file as another program would. */
export function withSqlite(path, work) {
  const db = new Sqlite(path);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** A process of its own, that does to the store what it is told: see `test/programs/store-client.ts`. */
export async function startClient(path) {
  const program = startProgram('store-client', [path]);
  await program.next();
  return {
    ...program,
    call(...command) {
      program.send(command);
      return program.next();
    },
  };
}
