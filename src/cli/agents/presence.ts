// Whether the human has the inbox open at this desk.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, runningServer } from '../../internal.js';

const inboxesFolder = (home: string) => join(home, 'agents', 'inboxes');

function touch(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, '');
}

/** Records that this process shows the inbox, for the length of `act`, if any agent has been connected. */
export async function whileShowingInbox<T>(home: string, act: () => Promise<T>): Promise<T> {
  const path = join(inboxesFolder(home), String(process.pid));
  if (existsSync(dirname(inboxesFolder(home)))) bestEffort(() => touch(path));
  return act().finally(() => bestEffort(() => rmSync(path)));
}

/** Whether a terminal's inbox or the server is running. */
export async function isInboxOpen(home: string): Promise<boolean> {
  const pids = bestEffort(() => readdirSync(inboxesFolder(home))) ?? [];
  return (
    pids.some((pid) => bestEffort(() => process.kill(Number(pid), 0))) ||
    (await runningServer(home)) !== undefined
  );
}
