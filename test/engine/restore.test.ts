import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe } from 'vitest';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { restoreContract } from './restore-contract.js';

/** As `.backup` and `.restore` do in sqlite3. */
async function copyDatabase(from, to) {
  const source = new Sqlite(from);
  await source.backup(to, { progress: () => 1e9 }).finally(() => source.close());
}

describe('a SQLite store that is restored', () => {
  restoreContract(async () => {
    const runtime = await openRuntime({ config: { jobs: { grace: 100 } } });
    const fileOf = ({ home }) => join(home, 'handraise.db');
    async function backUp() {
      const backup = join(scratchFolder(), 'backup.db');
      await copyDatabase(fileOf(runtime), backup);
      return (into = runtime) => copyDatabase(backup, fileOf(into));
    }
    return { ...runtime, backUp };
  });
});
