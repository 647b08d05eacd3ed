// Whether the human is away. That is a fact about this desk, so it lies in the home, and not in a store that hosts may share.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { AgentSessions } from '../../runtime/agents/agent-sessions.js';

const awayPath = (home: string) => join(home, 'agents', 'away');

export const isAway = (home: string): boolean => existsSync(awayPath(home));

export function setAway(home: string, away: boolean): void {
  const path = awayPath(home);
  if (!away) return rmSync(path, { force: true });
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, '');
}

/** Coming back lets every held turn end. Gives how many there were. */
export async function switchAway(home: string, sessions: AgentSessions, away: boolean): Promise<number> {
  sessions.requireHuman('say that you are away or back');
  // First, so that a turn which ends meanwhile is either released here or sees it.
  setAway(home, away);
  return away ? 0 : sessions.release();
}
