import { createActor, getNextTransitions } from 'xstate';
import { getAdjacencyMap, serializeSnapshot } from 'xstate/graph';

/**
 * Sends every event, and fires every running timer, in every snapshot that the machine can reach.
 *
 * A node is `{ snapshot, context, state, steps }`, with `state` as a dotted path. A step is
 * `{ from, event, to, facts, receipts, isTimer }`. Equal snapshots share one node, so `to === from`
 * means that nothing changed. `allow(snapshot, event)` keeps a context that can grow finite.
 */
export function walkChart(machine, { input, events, allow = () => true }) {
  const stamped = events.map((event) => ({ at: 0, ...event }));
  const adjacency = getAdjacencyMap(machine, {
    input,
    events: (snapshot) => [...stamped, ...timersOf(snapshot)],
    filterEvents: allow,
    limit: 500_000,
  });
  const nodes = new Map(Object.entries(adjacency).map(([key, { state }]) => [key, nodeOf(state)]));
  for (const [key, from] of nodes) {
    from.steps = Object.values(adjacency[key].transitions).map(({ event, state }) => ({
      from,
      event,
      to: nodes.get(serializeSnapshot(state)),
      isTimer: !stamped.includes(event),
      ...observe(machine, from.snapshot, event),
    }));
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
  return withDescendants(machine.root).flatMap((state) => [
    ...(states.has(state) || state.type === 'history' ? [] : [state.id]),
    ...[...state.transitions, ['always', state.always ?? []]].flatMap(([trigger, branches]) =>
      branches.flatMap((branch, i) => (used.has(branch) ? [] : [`${state.id}: ${trigger}, branch ${i + 1}`])),
    ),
  ]);
}

/** Each kind of step once, as `from -event-> to`, so that thousands of steps make a readable diff. */
export const moves = (steps) =>
  distinct(steps.map(({ from, event, to }) => `${from.state} -${triggerOf(event)}-> ${to.state}`));

export const statesOf = (nodes) => distinct(nodes.map(({ state }) => state));

export const distinct = (words) => [...new Set(words)].sort((a, b) => a.localeCompare(b));

const triggerOf = ({ type }) => type.replace(/^xstate\.after\.(\w+).*/, 'after $1');

const withAncestors = (state) => (state ? [state, ...withAncestors(state.parent)] : []);

const withDescendants = (state) => [state, ...Object.values(state.states).flatMap(withDescendants)];

const timersOf = (snapshot) =>
  getNextTransitions(snapshot)
    .filter((transition) => 'delay' in transition)
    .map(({ eventType }) => ({ type: eventType }));

const nodeOf = (snapshot) => ({ snapshot, context: snapshot.context, state: pathOf(snapshot.value) });

function pathOf(value) {
  if (typeof value === 'string') return value;
  return Object.entries(value)
    .map(([key, inner]) => `${key}.${pathOf(inner)}`)
    .join(' & ');
}

const stoppedClock = { setTimeout() {}, clearTimeout() {} };

/** The adjacency map holds only snapshots. A real actor also tells what was emitted, and by which branch. */
function observe(machine, snapshot, event) {
  const facts = [];
  const taken = [];
  const actor = createActor(machine, {
    snapshot,
    clock: stoppedClock,
    inspect: (seen) => seen.type === '@xstate.microstep' && taken.push(...seen._transitions),
  });
  actor.on('*', (fact) => facts.push(fact));
  actor.start().send(event);
  const receipts = facts.filter(({ type }) => type === 'receipt').map(({ status }) => status);
  return { facts, receipts, taken };
}
