import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { onClaudeDialogClosed } from '../../src/integrations/coding-agents/claude.js';
import { scratchFolder } from '../support/scratch.js';

const [BEFORE_HOOK, SINCE_HOOK] = [performance.timeOrigin - 1000, performance.timeOrigin + 1000];
const busy = (statusUpdatedAt) => ({ status: 'busy', statusUpdatedAt });
const waiting = { status: 'waiting', statusUpdatedAt: SINCE_HOOK };

test.for([
  ['is answered', [waiting, busy(SINCE_HOOK), busy(SINCE_HOOK)], 1],
  ['is answered before the first look', [busy(SINCE_HOOK), busy(SINCE_HOOK), busy(SINCE_HOOK)], 1],
  ['is answered in a version that gives no time', [waiting, busy(), busy()], 1],
  ['follows another of its batch', [busy(SINCE_HOOK), waiting, busy(SINCE_HOOK), waiting], 0],
  ['never shows, as with no terminal', [busy(BEFORE_HOOK), busy(BEFORE_HOOK), busy(BEFORE_HOOK)], 0],
])("Claude Code's dialog counts as closed only after an answer, when it %s", ([, polls, closings]) => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'sessions'));
  vi.stubEnv('CLAUDE_CONFIG_DIR', folder);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const listener = vi.fn();
  const stop = onClaudeDialogClosed(7, listener);
  for (const session of polls) {
    writeFileSync(join(folder, 'sessions/7.json'), JSON.stringify(session));
    vi.advanceTimersToNextTimer();
  }
  stop();
  expect(listener).toHaveBeenCalledTimes(closings);
});
