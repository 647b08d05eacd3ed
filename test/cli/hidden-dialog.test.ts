// How long the inbox keeps a request whose dialog the agent shows only once the hook has ended.
import { expect, onTestFinished, test, vi } from 'vitest';
import { hookDialog } from '../../src/cli/agents/hook-dialog.js';
import { Marks } from '../../src/cli/agents/marks.js';
import { setAway } from '../../src/adapters/files/away.js';
import { whileShowingInbox } from '../../src/cli/agents/presence.js';
import { scratchFolder } from '../support/scratch.js';

/** Gives whether the request is still held after so many more seconds. */
function ask(home, { hidesDialog = true } = {}) {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] });
  const send = vi.fn();
  const event = { type: 'permission', call: { tool: 'Bash', input: {} }, hidesDialog };
  const run = { agent: 'codex', location: { home }, pid: process.ppid, send };
  const dialog = hookDialog(run, event, new Marks(home, process.ppid));
  onTestFinished(() => {
    dialog.close();
    vi.useRealTimers();
  });
  dialog.onAsked();
  return {
    dialog,
    send,
    isHeldAfter: async (seconds) => {
      await vi.advanceTimersByTimeAsync(seconds * 1000);
      return !dialog.closed.aborted;
    },
  };
}

test('an open inbox holds it for a minute, after which no approval is passed on', async () => {
  const home = scratchFolder();
  // This makes the folder that `connect` would.
  setAway(home, true);
  setAway(home, false);
  await whileShowingInbox(home, async () => {
    const { dialog, send, isHeldAfter } = ask(home);
    expect([await isHeldAfter(59), await isHeldAfter(2), dialog.isLeftToTerminal()]).toEqual([
      true,
      false,
      true,
    ]);
    await expect(dialog.send({ type: 'allow' })).rejects.toThrow('no longer waited');
    expect(send).not.toHaveBeenCalled();
  });
});

test('it is held past the minute while the human is away, and no longer', async () => {
  const home = scratchFolder();
  setAway(home, true);
  const { dialog, isHeldAfter } = ask(home);
  expect(await isHeldAfter(120)).toBe(true);
  setAway(home, false);
  expect([await isHeldAfter(1), dialog.isLeftToTerminal()]).toEqual([false, true]);
});

test('a request whose dialog shows beside the hook is never given up', async () => {
  expect(await ask(scratchFolder(), { hidesDialog: false }).isHeldAfter(120)).toBe(true);
});
