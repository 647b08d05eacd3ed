import { PassThrough } from 'node:stream';
import { expect, vi } from 'vitest';
import { edgesOf } from '../../src/testing/edges/chart-model.js';
import { testEdges, virtualClock } from '../../src/testing/index.js';
import { fakeChildren } from './fake-children.js';
import { openProcess } from './process.js';

/** Only a hang gets this far. It fails the step, so that the path is printed. */
const HANG_MS = 60_000;

/**
 * One act through the public API, with the events that the chart should get from it. `run(world)` may give the
 * status that the API returned, which must then be the chart's last receipt.
 */
export function move(name, events, run) {
  return Object.defineProperties({ type: name }, { events: { value: [events].flat() }, run: { value: run } });
}

export const IMPORTED = 'it is imported into another store';
export const imported = move(IMPORTED, { type: 'imported' }, (world) => world.moveStore());

/** Whether the path has made a move of that name. */
export const did = ({ past }, name) => past.some(({ type }) => type === name);

/**
 * Walks every edge of a built-in chart against real runtimes. `newStorage()` gives an empty store as
 * `{ open(), drop?() }`. Coverage is counted from the transitions that the engine takes, not from the plan.
 *
 * - `moves(snapshot, path)` gives what can be done, and may have falsy entries.
 * - `isSubject(context)` tells the actor under test from others of its kind.
 * - `check(world, snapshot)` compares what the public API shows with the chart.
 */
export async function walkModel(machine, newStorage, model) {
  const { moves, check, isSubject = () => true, replyTo = () => [], setUp, config, ...options } = model;
  // The planner has a copy, so that only the engine's steps are heard.
  const planned = machine.provide({});
  const takenByEngine = new Set();
  let world;
  const spy = overhear(machine, isSubject, (type, edges) => world.hear(type, edges));

  async function start(input) {
    world = await openWorld(newStorage, config, input);
    await setUp?.(world);
    let status;
    return {
      async send({ run }) {
        status = await unlessHung(run(world));
      },
      advance: (ms) => (world.now += ms),
      async check(snapshot, { edges, emitted }) {
        await world.reopen();
        await check(world, snapshot);
        const taken = world.taken.splice(0);
        for (const edge of taken) takenByEngine.add(edge);
        expect(taken, 'the edges that the engine took').toEqual(edges);
        if (typeof status === 'string')
          expect(status, 'the receipt').toBe(emitted.findLast(({ type }) => type === 'receipt')?.status);
        status = undefined;
        expect(world.warnings).toEqual([]);
      },
      stop: () => world.close(),
    };
  }

  try {
    const coverage = await testEdges(planned, {
      ...options,
      start,
      events: (snapshot, path) => moves(snapshot, path).flat(Infinity).filter(Boolean),
      followUp: (event, emitted) => [...(event.events ?? []), ...emitted.flatMap(replyTo)],
    });
    expect(takenByEngine).toEqual(new Set(coverage.covered));
    return coverage;
  } finally {
    spy.mockRestore();
  }
}

function overhear(machine, isSubject, listener) {
  const names = edgesOf(machine);
  const { transition } = machine;
  return vi.spyOn(machine, 'transition').mockImplementation((snapshot, event, scope) => {
    const taken = [];
    const system = { _sendInspectionEvent: ({ _transitions = [] }) => taken.push(..._transitions) };
    const next = transition.call(machine, snapshot, event, { ...scope, system });
    if (isSubject(snapshot.context))
      listener(
        event.type,
        taken.map((edge) => names.get(edge)),
      );
    return next;
  });
}

async function openWorld(newStorage, config, input) {
  const storages = [await newStorage()];
  const processes = [];
  let awaited = [];
  let visitor;
  const world = {
    storage: storages[0],
    config,
    input,
    now: virtualClock().now(),
    children: fakeChildren(),
    taken: [],
    warnings: [],
    /** Aborts as the path ends. */
    ending: new AbortController(),

    /** The runtime that acts and looks where no process need stay. It is another after each step. */
    get hr() {
      return visitor.hr;
    },
    async reopen() {
      await visitor?.hr.close();
      visitor = await openProcess(world, 1);
      visitor.resume();
    },

    /** The processes so far stay with the old store. */
    async moveStore() {
      const pipe = new PassThrough({ highWaterMark: 2 ** 24 });
      await world.hr.export(pipe);
      storages.push((world.storage = await newStorage()));
      await world.reopen();
      await world.hr.import(pipe.end());
    },

    /** A process that lasts to the end of the path. One that is never resumed has crashed, in effect. */
    async spawn(options) {
      const process = await openProcess(world, 100 + processes.length, options);
      processes.push(process);
      return process;
    },

    /** One act of a process that is set up in its own way. */
    async visit(options, act) {
      const process = await openProcess(world, 2, options);
      return process.run(act).finally(() => process.kill());
    },
    probe: (verdict, { pid }, read) => world.visit({ verdicts: { [pid]: verdict } }, read),

    /** Called within the transaction, as the chart gets its next event of that type. */
    onNext: (type, listener) => awaited.push({ type, listener }),
    hear(type, edges) {
      world.taken.push(...edges);
      const due = awaited.filter((one) => one.type === type);
      awaited = awaited.filter((one) => !due.includes(one));
      for (const { listener } of due) listener();
    },

    inBackground(work) {
      Promise.resolve(work).catch((error) => error.code === 'closed' || world.warnings.push(error));
      return work;
    },

    async close() {
      const killed = [visitor, ...processes].map((process) => process.kill());
      world.ending.abort();
      world.children.endAll();
      await Promise.all(killed);
      for (const storage of storages) await storage.drop?.();
    },
  };
  await world.reopen();
  return world;
}

async function unlessHung(work) {
  let timer;
  const hung = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error('The step never ended.')), HANG_MS);
  });
  return Promise.race([work, hung]).finally(() => clearTimeout(timer));
}

export const statusOf = async (receipt) => (await receipt).status;

export const topState = ({ value }) => (typeof value === 'string' ? value : Object.keys(value)[0]);
