import { existsSync, realpathSync, statSync } from 'node:fs';
import type { OpenedOlderStore } from '../open-older-store.js';
import { sqliteChecks } from './checks.js';
import { Connection } from './connection.js';
import { workUnderWay } from './migrate.js';
import { inspectFormat, migrations } from './schema.js';
import { checkLogBelongs } from './store-files.js';

export async function openIfOlder(path: string): Promise<OpenedOlderStore | undefined> {
  let connection: Connection | undefined;
  try {
    const stats = statSync(path);
    // SQLite deletes the log of an empty file.
    if (!stats.isFile() || stats.size <= 1) return undefined;
    const file = realpathSync(path);
    // As it closes, a writable connection folds a log into the file, and a read-only one leaves a new log behind.
    const readonly = existsSync(`${file}-wal`);
    const opened = (connection = new Connection(file, { busyTimeoutMs: 30_000, readonly }));
    if (readonly) checkLogBelongs(file, opened.db);
    const format = await opened.retryWhileBusy(() => inspectFormat(opened.db, migrations));
    if (format > 0 && format < migrations.length) {
      const close = () => opened.close();
      return { work: workUnderWay(opened, format), checks: sqliteChecks(opened, file), close };
    }
  } catch {
    // Opening the store meets the same fault, and explains it.
  }
  connection?.close();
  return undefined;
}
