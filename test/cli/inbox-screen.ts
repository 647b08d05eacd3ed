import { PassThrough } from 'node:stream';
import { onTestFinished } from 'vitest';
import { runInbox } from '../../src/cli/inbox/run-inbox.js';
import { readKeys } from '../../src/cli/inbox/terminal.js';
import { paint } from '../../src/cli/output/print.js';
import { ALONE_MS, ARMING_MS } from '../../src/text/keystrokes.js';
import { deferred, openRuntime } from '../support/runtime.js';

const TICK_MS = 100;

export const DOWN = '\x1b[B';
export const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** The inbox on a real store, with a virtual clock, and a terminal that keeps its last frame. */
export async function openInbox(size = { columns: 80, rows: 24 }, options = {}) {
  const runtime = await openRuntime(options);
  const { hr, clock } = runtime;
  const keyboard = new PassThrough();
  const screen = { rows: [], rings: 0 };
  let redrawn = deferred();
  let listener;
  const openTerminal = (given) => ({
    close: readKeys(keyboard, (listener = given).onKey),
    size: () => size,
    ring: () => screen.rings++,
    draw(lines) {
      screen.rows = lines.map((line) => paint(line, false));
      redrawn.resolve();
      redrawn = deferred();
    },
  });
  const ended = runInbox({ hr, openTerminal, clock, by: 'ann' });
  onTestFinished(async () => {
    listener.onInterrupt();
    await ended;
  });

  const text = () => screen.rows.join('\n');
  async function shows(pattern) {
    while (!text().match(pattern)) await redrawn.promise;
  }
  /** Each argument arrives in a read of its own. */
  async function press(...reads) {
    for (const read of reads) {
      keyboard.write(read);
      await clock.advance(0);
    }
  }
  await shows('Nothing is waiting');
  return {
    ...runtime,
    ended,
    screen,
    text,
    shows,
    /** Waits until this title is under the cursor, and has been for long enough. */
    reads: async (title) => {
      await shows(`❯.*${title}`);
      await clock.advance(ARMING_MS);
    },
    press,
    /** Presses a key and nothing after it, and then types the rest. */
    choose: async (key, ...rest) => {
      await press(key);
      await clock.advance(ALONE_MS + TICK_MS);
      await press(...rest);
    },
    resize: async (next) => {
      listener.onReset(next);
      await clock.advance(0);
    },
    raise: async (title, request = {}) => (await runtime.session.raise({ title, ...request })).id,
    states: async () => (await hr.prompts.list()).map(({ state }) => state),
  };
}
