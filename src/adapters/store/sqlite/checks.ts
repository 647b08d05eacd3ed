import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { shLine } from '../../../base/sh-line.js';
import { WaitLimit } from '../../../base/wait-limit.js';
import type { Check, Finding } from '../../../runtime/engine/store-upkeep.js';
import { bestEffort } from '../../os/system-calls.js';
import { systemClock } from '../../os/system-clock.js';
import { problem } from '../faults.js';
import { Bell } from './bell.js';
import type { Connection } from './connection.js';
import { damaged } from './faults.js';

/** Linux's numbers for NFS, SMB, CIFS and SMB2. */
const NETWORK_FILE_SYSTEMS = new Set([0x6969, 0x517b, 0xff534d42, 0xfe534d42]);

export function sqliteChecks(connection: Connection, file: string | undefined): Record<string, Check> {
  const { db } = connection;
  const pragma = (text: string) => connection.retryWhileBusy(() => db.pragma(text, { simple: true }));

  async function integrity(): Promise<Finding[]> {
    const verdict = String(await pragma('integrity_check(1)'));
    if (verdict !== 'ok') throw damaged(db.name, verdict.replaceAll('\n', ' '));
    return [];
  }
  if (file === undefined) return { integrity };

  return {
    integrity,
    async durability() {
      const isRemote = NETWORK_FILE_SYSTEMS.has(statfsSync(file).type);
      if (!isRemote && (await pragma('journal_mode')) === 'wal') return [];
      const message = `${file} is on a file system where SQLite cannot be trusted to lock and to keep a log.`;
      return [problem(message, 'Move it to a local disk, or to PostgreSQL.')];
    },
    permissions: async () => permissionsOf(file),
    async bell() {
      const bell = new Bell(`${file}-bell`, () => true);
      const heard = await WaitLimit.of(systemClock, { wait: '2s' }).wait<true>((resolve) => {
        bell.listen(() => resolve(true));
        bell.ring();
        return () => bell.close();
      });
      if (heard) return [];
      const message = `A touch of ${file}-bell is not heard, so waiters learn of an answer up to a second late.`;
      const mend =
        'Remove that file. On Linux, also raise fs.inotify.max_user_instances and max_user_watches.';
      return [problem(message, mend)];
    },
  };
}

function permissionsOf(file: string): Finding[] {
  const files = [file, `${file}-wal`, `${file}-shm`].filter((path) => existsSync(path));
  const isWritable = (path: string) => bestEffort(() => (accessSync(path, constants.W_OK), true));
  const locked = [dirname(file), ...files].filter((path) => !isWritable(path));
  const open = process.platform === 'win32' ? [] : files.filter((path) => statSync(path).mode & 0o077);
  const findings: Finding[] = [];
  if (locked.length > 0) {
    const message = `This user cannot write to ${locked.join(', ')}.`;
    findings.push(problem(message, `As their owner: ${shLine(['chmod', 'u+w', ...locked])}`));
  }
  if (open.length > 0) {
    findings.push({
      severity: open.some((path) => statSync(path).mode & 0o007) ? 'problem' : 'warning',
      message: `Other users have access to ${file}. Whoever can read it sees every input, and whoever can write it can approve.`,
      mend: shLine(['chmod', 'go-rwx', ...open]),
    });
  }
  return findings;
}
