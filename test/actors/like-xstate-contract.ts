import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createActor } from 'xstate';
import { open } from '../../src/index.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { anyScript, anyTree, build, describeTree, newWorld } from './generated-machines.js';

/** XState's side of a run. Its clock can say when the next timer is due. */
function plainRun(spec) {
  const world = newWorld();
  const timers = new Set();
  const clock = {
    now: 0,
    setTimeout(callback, delay) {
      const timer = { callback, dueAt: clock.now + delay };
      timers.add(timer);
      return timer;
    },
    clearTimeout: (timer) => timers.delete(timer),
  };
  const run = { world, isComparable: true };
  // XState gives a stopped child's last word to whichever child has its id now. A stored machine drops it.
  const news = new Map();
  const latest = new Map();
  function inspect({ type, event, sourceRef, actorRef }) {
    if (type === '@xstate.event' && /^xstate\.(done\.actor|error\.actor|snapshot)/.test(event.type))
      news.set(event, sourceRef);
    if (type !== '@xstate.snapshot') return;
    const source = news.get(event);
    if (source && latest.get(actorRef)?.children[source.id] !== source) run.isComparable = false;
    latest.set(actorRef, actorRef.getSnapshot());
  }
  const actor = createActor(build(spec, world), { input: { name: 'root' }, clock, inspect });
  actor.subscribe({ error: () => (run.isComparable = false) });
  return Object.assign(run, {
    actor: actor.start(),
    /** Fires the next timer, and gives how much time that took. */
    wait() {
      const [next, second] = [...timers].sort((one, other) => one.dueAt - other.dueAt);
      if (!next) return 0;
      if (next.dueAt === second?.dueAt) run.isComparable = false;
      const passed = next.dueAt - clock.now;
      clock.now = next.dueAt;
      timers.delete(next);
      next.callback();
      return passed;
    },
  });
}

function perform({ do: verb, pick }, { promises, callbacks }) {
  const waiting = verb === 'speak' ? callbacks : promises;
  const name = [...waiting.keys()].sort((one, other) => one.localeCompare(other))[pick % waiting.size];
  const entry = waiting.get(name);
  if (!entry) return;
  if (verb === 'speak') return entry();
  promises.delete(name);
  if (verb === 'resolve') entry.resolve(name);
  else entry.reject(new Error(name));
}

const inOrder = (names) => names.toSorted((one, other) => one.localeCompare(other));
const namesIn = ({ promises, callbacks }) => inOrder([...promises.keys(), ...callbacks.keys()]);

/** The same generated machine under `createActor` and under `hr.actors`, which is restarted between any two steps. */
export function likeXState({ optionsFor, runs, seed }) {
  test(
    'a generated tree of machines goes as it does under createActor, through restarts',
    { timeout: 600_000 },
    async () => {
      vi.spyOn(console, 'warn').mockImplementation(() => {});
      const options = {
        ...optionsFor(),
        clock: virtualClock(),
        config: { actors: { concurrency: 1000, lease: '365d' } },
      };
      const seen = { runs: 0, compared: 0, actors: 0 };

      const property = fc.asyncProperty(
        anyTree,
        anyScript,
        fc.infiniteStream(fc.boolean()),
        async (tree, script, restarts) => {
          const spec = { id: `m${seen.runs++}`, ...tree };
          const plain = plainRun(spec);
          const world = newWorld();
          const machine = build(spec, world);
          const warnings = [];
          const start = () => open({ ...options, onWarning: ({ message }) => warnings.push(message) });
          let hr = await start();

          async function compare() {
            await nextTurn();
            if (!plain.isComparable) return;
            const expected = describeTree(plain.actor.getSnapshot());
            // A tick would wait for the promises, which only the script ends.
            await vi.waitFor(
              async () => {
                const handle = await hr.actors(machine).get('x', { input: { name: 'root' } });
                expect(describeTree(handle.getSnapshot())).toEqual(expected);
                expect(namesIn(world)).toEqual(namesIn(plain.world));
                handle.stop();
              },
              { interval: 1, timeout: 3000 },
            );
            expect(inOrder(world.noted)).toEqual(inOrder(plain.world.noted));
            expect(warnings).toEqual([]);
            seen.compared++;
          }

          try {
            await compare();
            for (const step of script) {
              if (!plain.isComparable) break;
              if (restarts.next().value) {
                await hr.close();
                hr = await start();
                await compare();
              }
              if (step.do === 'send') {
                plain.actor.send({ type: step.event });
                if (plain.isComparable) await hr.actors(machine).send('x', { type: step.event });
              } else if (step.do === 'wait') await options.clock.advance(plain.wait());
              else [plain, { world }].forEach((side) => perform(step, side.world));
              await compare();
            }
          } finally {
            plain.actor.stop();
            await hr.close();
          }
        },
      );
      await fc.assert(property, { seed, numRuns: runs, endOnFailure: true });
      // Most runs must have been compared to their end.
      expect(seen.compared).toBeGreaterThan(runs * 8);
    },
  );
}
