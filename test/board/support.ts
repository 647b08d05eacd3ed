import { expect, onTestFinished } from 'vitest';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { eventWith, openRuntime } from '../support/runtime.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export function withBoard(runtime) {
  const { hr } = runtime;
  const board = hr.board();
  return {
    ...runtime,
    board,
    /** Adds a task whose title is its key. */
    add: (key, fields) => board.add({ title: key, key, ...fields }),
    async claim(options) {
      const claim = await board.claim({ worker: 'w', ...options });
      expect(claim.status).toBe('claimed');
      return claim.attempt;
    },
    /** Such as `ready`, or `blocked.breaker`. */
    async stateOf(key) {
      const { state, block } = await board.get(key);
      return block ? `${state}.${block.kind}` : state;
    },
    reaches: async (key, to) => eventWith(hr, { kind: 'task', id: (await board.get(key)).id, to }),
    /** A dispatcher that runs until it is stopped, or the test ends. */
    dispatch(options) {
      const controller = new AbortController();
      const result = board.work({ signal: controller.signal, ...options });
      const stop = () => (controller.abort(), result);
      // One whose store has failed may reject at any time, and only some tests care.
      const ended = result.catch(() => {});
      onTestFinished(() => (controller.abort(), ended));
      return { result, stop };
    },
  };
}

export const openBoard = async (options) => withBoard(await openRuntime(options));

export const sh = (script) => ['sh', '-c', script];

/** Leaves in the home a task that a usage limit has held for a day. Gives when the limit resets. */
export async function pausedSinceYesterday(home) {
  const clock = virtualClock(Date.now() - 25 * 60 * MINUTE);
  const { board, add, hr } = await openBoard({ home, clock });
  const until = '2099-01-31T07:00:00.000Z';
  await add('a');
  await (await board.claim({ worker: 'claude' })).attempt.pause({ reason: 'No more this week.', until });
  await clock.advance(24 * 60 * MINUTE);
  await hr.close();
  return until;
}
