import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, onTestFinished } from 'vitest';
import { findPostgres } from '../../scripts/postgres-server.js';
import { testBackups } from '../data/backup-contract.js';
import { hasNoServer, scratchStore, serverUrl, sql, uniqueName, urlWith } from './support.js';

/** By pg_dump, into a database of its own. */
async function snapshotOf({ store }) {
  const namespace = new URL(store).searchParams.get('namespace');
  const database = uniqueName();
  await sql(`CREATE DATABASE ${database}`);
  onTestFinished(() => sql(`DROP DATABASE ${database} WITH (FORCE)`));
  const copy = urlWith(serverUrl, { pathname: database });
  const run = (program, args, input) => execFileSync(join(findPostgres(), program), args, { input });
  const dump = run('pg_dump', ['--format=custom', `--schema=handraise_${namespace}`, serverUrl]);
  run('pg_restore', ['--exit-on-error', `--dbname=${copy}`], dump);
  return urlWith(copy, { namespace });
}

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testBackups({ newStore: () => scratchStore().url, snapshotOf });
});
