import { expect } from 'vitest';
import { eventWith, history, openRuntime } from '../support/runtime.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export function withConch(runtime) {
  const { hr } = runtime;
  const conch = hr.conch();
  return {
    ...runtime,
    conch,
    /** A turn that is to be had at once. */
    async take(session, options) {
      const acquisition = await conch.acquire(session, { wait: 0, ...options });
      expect(acquisition.status).toBe('acquired');
      return acquisition.turn;
    },
    /** Returns once the caller is in line. Its acquisition is in `outcome`. */
    async line(session, options) {
      const after = (await history(hr)).length;
      const outcome = conch.acquire(session, { wait: '1h', ...options });
      // Callers that are still in line when the test ends are rejected by `close()`.
      outcome.catch(() => {});
      await eventWith(hr, { event: 'request', by: session, receipt: 'queued' }, after);
      return { outcome };
    },
    /** The status in a line, such as `active a | b c`. */
    async summary() {
      const { state, holder, queue } = await conch.status();
      return [state, holder?.session, queue.length > 0 && '|', ...queue.map(({ session }) => session)]
        .filter(Boolean)
        .join(' ');
    },
  };
}

export const openConch = async (options) => withConch(await openRuntime(options));

export const lossOf = ({ signal }) =>
  new Promise((resolve) =>
    signal.aborted ? resolve(signal.reason) : signal.addEventListener('abort', () => resolve(signal.reason)),
  );
