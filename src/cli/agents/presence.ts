// Where the human is. That is a fact about this desk, so it lies in the home, and not in a store that hosts may share.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, runningServer } from '../../internal.js';

const awayPath = (home: string) => join(home, 'agents', 'away');
const inboxesFolder = (home: string) => join(home, 'agents', 'inboxes');

function touch(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, '');
}

export const isAway = (home: string): boolean => existsSync(awayPath(home));

export function setAway(home: string, away: boolean): void {
  if (away) touch(awayPath(home));
  else rmSync(awayPath(home), { force: true });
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
