import { vi } from 'vitest';
import { deferred, openRuntime } from '../support/runtime.js';

export const HOUR = 3_600_000;

export const [fay, gus, sam, lee, liv, eve] = Object.entries({
  fay: 'finance',
  gus: 'finance',
  sam: 'finance',
  lee: 'leads',
  liv: 'legal',
  eve: 'sales',
}).map(([by, group]) => ({ by, groups: [group] }));

export const twoFromFinance = { group: 'finance', count: 2 };
export const escalating = { ...twoFromFinance, escalate: [{ after: '1h', group: 'leads' }] };

export const refund = (terms) => ({ tool: 'refund', input: { amount: 900 }, key: 17, ...terms });

/** Gives a function that opens a runtime, with ways to ask for a refund and to vote on it. */
export const teamsOn =
  (newStore) =>
  async (options = {}) =>
    teamAround(await openRuntime({ store: newStore(), ...options }));

function teamAround(runtime) {
  const { hr, session } = runtime;
  const pay = vi.fn(({ amount }) => `Paid ${amount}.`);
  const guard = (terms) => session.guard({ ...refund(terms), wait: 0 }, pay);
  return {
    ...runtime,
    pay,
    guard,
    ask: async (terms) => (await guard(terms)).id,
    another: async (overrides) => teamAround(await runtime.another(overrides)),

    /** One after another. Gives the statuses of their receipts. */
    async approve(id, ...voters) {
      const statuses = [];
      for (const voter of voters) statuses.push((await hr.prompts.approve(id, voter)).status);
      return statuses;
    },

    /** Runs the approved refund, and stops it halfway, so that its outcome is unknown. */
    async cutShort(terms) {
      const [stop, stopped] = [new AbortController(), deferred()];
      const watching = hr.events().subscribe(({ event }) => event === 'stopped' && stopped.resolve());
      const run = (_, { signal }) => (stop.abort(), signal.throwIfAborted());
      await session.guard({ ...refund(terms), signal: stop.signal }, run);
      await stopped.promise;
      watching.unsubscribe();
    },
  };
}
