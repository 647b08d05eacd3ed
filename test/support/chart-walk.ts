import { getAdjacencyMap } from 'xstate/graph';
import { statePath } from '../../src/runtime/engine/actor-codec.js';
import { edgesOf, statesWithin, triggerOf } from '../../src/testing/edges/chart-model.js';
import { observe } from '../../src/testing/edges/observe.js';

export { triggerOf };

/**
 * Sends every event, and fires every running timer, in every snapshot that the machine can reach. No time
 * passes, so timers fire in every order: more than `testEdges` finds, which keeps to what a system can do.
 *
 * A node is `{ snapshot, context, state, timers, steps }`, with `state` as a dotted path and `timers` as
 * the names of those that run. A step is `{ from, event, to, context, facts, receipts, started, isTimer }`:
 * `context` is what the event left, and `started` names the timers that it set going.
 *
 * - `events` is a list, or a function from a snapshot to one.
 * - `allow(snapshot, event)` keeps a context that can grow finite.
 * - `essence(context)` does so by leaving out counters and logs. Snapshots of equal essence share one node,
 *   so only without it does `to === from` mean that nothing changed.
 * - `replyTo(fact)` gives the event, if any, that another actor sends back within the same step.
 */
export function walkChart(machine, options) {
  const { input, events, allow = () => true, essence = (context) => context, replyTo = () => {} } = options;
  const eventsIn = (snapshot) => (Array.isArray(events) ? events : events(snapshot)).map(stamped);
  const keyed = (outcome) => {
    const { snapshot, timers } = outcome;
    outcome.key = JSON.stringify([
      snapshot.value,
      essence(snapshot.context),
      timers.map(({ event }) => event.type).sort(byText),
    ]);
    return outcome;
  };

  const logic = {
    getInitialSnapshot: () => keyed(observe([], 0, (scope) => machine.getInitialSnapshot(scope, input))),
    transition({ snapshot, timers }, event) {
      const waiting = timers.filter((timer) => timer.event !== event);
      const outcome = observe(waiting, 0, (scope, emitted) => {
        let next = machine.transition(snapshot, event, scope);
        for (const fact of emitted) {
          const reply = replyTo(fact);
          if (reply) next = machine.transition(next, stamped(reply), scope);
        }
        return next;
      });
      return keyed({ isTimer: waiting.length < timers.length, ...outcome });
    },
  };
  const adjacency = getAdjacencyMap(logic, {
    events: ({ snapshot, timers }) =>
      [...eventsIn(snapshot), ...timers.map(({ event }) => event)].filter((event) => allow(snapshot, event)),
    serializeState: ({ key }) => key,
    limit: 500_000,
  });

  const nodes = new Map(Object.entries(adjacency).map(([key, { state }]) => [key, nodeOf(state)]));
  for (const [key, from] of nodes) {
    from.steps = Object.values(adjacency[key].transitions).map(({ event, state: outcome }) => {
      const { snapshot, emitted: facts, taken, isTimer } = outcome;
      const started = outcome.started.map(({ event }) => triggerOf(event));
      const receipts = facts.filter(({ type }) => type === 'receipt').map(({ status }) => status);
      const to = nodes.get(outcome.key);
      return { from, event, to, context: snapshot.context, facts, receipts, taken, started, isTimer };
    });
  }
  const all = [...nodes.values()];
  return { start: all[0], nodes: all, steps: all.flatMap(({ steps }) => steps) };
}

/** The nodes that lie ahead of `starts`, themselves included, along the steps that `through` lets by. */
export function reachable(starts, through = () => true) {
  const seen = new Set(starts);
  for (const node of seen) for (const step of node.steps) if (through(step)) seen.add(step.to);
  return [...seen];
}

/** The states and transitions in the machine's definition that none of the steps used. */
export function neverUsed(machine, steps) {
  const used = new Set();
  for (const { taken } of steps) {
    for (const transition of taken) used.add(transition);
  }
  // A transient state shows in no snapshot, only as the source of a transition.
  const visited = [
    ...[...used].map(({ source }) => source),
    ...[...new Set(steps.map(({ to }) => to))].flatMap(({ snapshot }) => snapshot._nodes),
  ];
  const states = new Set(visited.flatMap(withAncestors));
  const unvisited = statesWithin(machine.root).filter(
    (state) => !states.has(state) && state.type !== 'history',
  );
  const untaken = [...edgesOf(machine)].filter(([edge]) => !used.has(edge));
  return [...unvisited.map(({ id }) => id), ...untaken.map(([, name]) => name)];
}

/** Each kind of step once, as `from -event-> to`, so that thousands of steps make a readable diff. */
export const moves = (steps) =>
  distinct(steps.map(({ from, event, to }) => `${from.state} -${triggerOf(event)}-> ${to.state}`));

export const statesOf = (nodes) => distinct(nodes.map(({ state }) => state));

export const distinct = (words) => [...new Set(words)].sort(byText);

const byText = (a, b) => a.localeCompare(b);

const withAncestors = (state) => (state ? [state, ...withAncestors(state.parent)] : []);

const stamped = (event) => ({ at: 0, ...event });

const nodeOf = ({ snapshot, timers }) => ({
  snapshot,
  context: snapshot.context,
  state: statePath(snapshot),
  timers: timers.map(({ event }) => triggerOf(event)),
});
