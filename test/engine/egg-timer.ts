import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { assign, cancel, emit, raise, setup } from 'xstate';
import { systemProcesses } from '../../src/adapters/os/system-processes.js';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { Engine } from '../../src/runtime/engine/engine.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { scratchFolder } from '../support/scratch.js';

/** A machine that the engine has never heard of, with each sort of timer. */
export const eggMachine = setup({ delays: { boil: ({ context }) => context.boilMs } }).createMachine({
  id: 'egg',
  context: ({ input }) => ({ boilMs: 100, pan: 'small', nags: 0, ...input }),
  initial: 'raw',
  on: {
    snooze: { actions: [cancel('nag'), raise({ type: 'nag' }, { id: 'nag', delay: 30 })] },
    hush: { actions: cancel('nag') },
    nag: { actions: assign({ nags: ({ context }) => context.nags + 1 }) },
    move: { actions: assign({ pan: ({ event }) => event.pan }) },
  },
  states: {
    raw: { on: { start: 'boiling' } },
    boiling: {
      after: { boil: { target: 'cooked', actions: emit({ type: 'rang' }) } },
      on: { start: { target: 'boiling', reenter: true }, stop: 'raw' },
    },
    cooked: { after: { 50: 'cold' }, on: { start: 'boiling' } },
    cold: { type: 'final' },
  },
});

export const eggKind = {
  machine: eggMachine,
  version: 1,
  checkContext() {},
  index: ({ context, value }) => ({
    key: context.pan,
    group: 'stove',
    ...(value === 'raw' && { rank: context.pan.length, lane: context.pan }),
  }),
  annotate: () => ({ detail: {} }),
};

export async function openEngine({
  home = scratchFolder(),
  clock = virtualClock(0),
  kinds = [eggKind],
  links = [],
  openStore = () => openSqliteStore(join(home, 'store.db')),
} = {}) {
  const store = await openStore();
  const warnings = [];
  const engine = new Engine({
    store,
    clock,
    processes: systemProcesses,
    kinds,
    links,
    warn: (warning) => warnings.push(warning.message),
  });
  onTestFinished(() => engine.close());
  return {
    engine,
    store,
    home,
    clock,
    warnings,
    boil: (id, input) => engine.execute((tx) => tx.create(eggKind, { id, input }, { type: 'start' })),
    stateOf: async (id) => (await engine.get(eggKind, id))?.row.state,
    journal: async () => (await store.readJournal(0, 100_000)).map(({ at, id, to }) => `${at} ${id} ${to}`),
  };
}
