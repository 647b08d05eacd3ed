import fc from 'fast-check';
import {
  assign,
  createMachine,
  enqueueActions,
  forwardTo,
  fromCallback,
  fromPromise,
  fromTransition,
  raise,
  cancel,
  sendParent,
  sendTo,
  spawnChild,
} from 'xstate';

// Random trees of machines, as data, and the machines that they stand for.

const EVENTS = ['a', 'b', 'c'];
const STATES = ['s0', 's1', 's2'];
/** Messages answer one another, so each actor stops sending after this many steps of its own. */
const FUEL = 12;

const event = fc.constantFrom(...EVENTS);
const target = fc.option(fc.constantFrom(...STATES, ...STATES, 'end'), { nil: undefined, freq: 3 });
const childIndex = fc.integer({ min: 0, max: 2 });

const action = fc.oneof(
  fc.record({
    do: fc.constantFrom(
      'tellParent',
      'tellInvoked',
      'tellSpawned',
      'tellKnown',
      'tellSelf',
      'raise',
      'reply',
    ),
    event,
  }),
  fc.record({ do: fc.constantFrom('delayToParent', 'delayToInvoked', 'delayToSelf'), event }),
  fc.record({ do: fc.constantFrom('spawn', 'spawn', 'spawnChild'), child: childIndex }),
  fc.record({ do: fc.constantFrom('stopSpawned', 'forward', 'cancel', 'peek', 'note') }),
);
const actions = fc.array(action, { maxLength: 2 });
const transition = fc.record({ target, actions });

const state = fc.record({
  entry: actions,
  exit: fc.array(action, { maxLength: 1 }),
  on: fc.dictionary(event, transition, { minKeys: 1, noNullPrototype: true }),
  after: fc.option(transition, { nil: undefined, freq: 2 }),
  invoke: fc.option(
    fc.record({
      child: childIndex,
      isInline: fc.boolean(),
      isKnown: fc.boolean(),
      watches: fc.boolean(),
      onDone: transition,
      onError: transition,
    }),
    { nil: undefined, freq: 4 },
  ),
});

const leaf = fc.record({ type: fc.constantFrom('promise', 'promise', 'callback', 'reducer'), event });

const machineAt = (depth) =>
  fc.record({
    type: fc.constant('machine'),
    states: fc.tuple(state, state, state),
    children: fc.array(depth === 0 ? leaf : fc.oneof(leaf, machineAt(depth - 1), machineAt(depth - 1)), {
      minLength: 3,
      maxLength: 3,
    }),
  });

export const anyTree = machineAt(2);

export const anyScript = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ do: fc.constant('send'), event }) },
    {
      weight: 2,
      arbitrary: fc.record({ do: fc.constantFrom('resolve', 'resolve', 'reject'), pick: fc.nat(5) }),
    },
    { weight: 1, arbitrary: fc.record({ do: fc.constant('speak'), pick: fc.nat(5) }) },
    { weight: 2, arbitrary: fc.record({ do: fc.constant('wait') }) },
  ),
  { minLength: 6, maxLength: 14 },
);

/** What the promises and callbacks of one run are waiting for, by a name that is the same in every run. */
export function newWorld() {
  return { promises: new Map(), callbacks: new Map(), noted: [], delays: [] };
}

const hasFuel = (context) => context.log.length < FUEL;

/** No two timers are ever due at once, since XState and the store may break such a tie in different ways. */
function delayOf(context, label) {
  let hash = 7;
  for (const character of `${context.name}:${context.log.length}:${label}`)
    hash = (hash * 131 + character.charCodeAt(0)) % 899_981;
  return 100_000 + hash;
}

export function build(spec, world, isRoot = true) {
  if (spec.type === 'reducer')
    return fromTransition(
      (seen, { type }) => [...seen, type],
      () => [],
    );
  if (spec.type === 'promise') {
    return fromPromise(
      ({ input, signal }) =>
        new Promise((resolve, reject) => {
          const entry = { resolve, reject };
          world.promises.set(input.name, entry);
          signal.addEventListener(
            'abort',
            () => world.promises.get(input.name) === entry && world.promises.delete(input.name),
          );
        }),
    );
  }
  if (spec.type === 'callback') {
    return fromCallback(({ input, sendBack }) => {
      const speak = () => sendBack({ type: spec.event });
      world.callbacks.set(input.name, speak);
      return () => world.callbacks.get(input.name) === speak && world.callbacks.delete(input.name);
    });
  }

  const logic = spec.children.map((child) => build(child, world, false));
  const born = assign({ births: ({ context }) => context.births + 1 });
  const inputOf = (context, label) => ({ name: `${context.name}/${label}${context.births}` });
  const live = (ref) => ref?.getSnapshot().status === 'active';

  function actionOf(one, hasInvoke, label) {
    const sent = ({ self }) => ({ type: one.event, sender: self });
    const delay = { id: 'later', delay: ({ context }) => delayOf(context, label) };
    return enqueueActions(({ context, event: cause, enqueue, system, self }) => {
      if (!hasFuel(context)) return;
      const invoked = hasInvoke && !label.endsWith('entry');
      const later = (action) => (enqueue(cancel('later')), enqueue(action));
      if (one.do === 'tellParent' && !isRoot) enqueue(sendParent(sent));
      if (one.do === 'tellInvoked' && hasInvoke) enqueue(sendTo('kid', sent));
      if (one.do === 'tellSpawned' && context.spawned.length > 0)
        enqueue.sendTo(context.spawned.at(-1), sent);
      if (one.do === 'tellKnown' && system.get('known')) enqueue.sendTo(system.get('known'), sent);
      if (one.do === 'tellSelf') enqueue.sendTo(self, sent);
      if (one.do === 'raise') enqueue(raise({ type: one.event }));
      if (one.do === 'reply' && cause.sender) enqueue.sendTo(cause.sender, sent);
      if (one.do === 'forward' && invoked && EVENTS.includes(cause.type)) enqueue(forwardTo('kid'));
      if (one.do === 'delayToParent' && !isRoot) later(sendParent(sent, delay));
      if (one.do === 'delayToInvoked' && invoked) later(sendTo('kid', sent, delay));
      if (one.do === 'delayToSelf') later(raise({ type: one.event }, delay));
      if (one.do === 'cancel') enqueue(cancel('later'));
      if (one.do === 'note') enqueue(() => world.noted.push(`${context.name}:${label}`));
      if (one.do === 'peek') enqueue.assign({ peeked: context.spawned.map(live) });
      if (one.do === 'stopSpawned' && context.spawned.length > 0) {
        enqueue.stopChild(context.spawned[0]);
        enqueue.assign({ spawned: ({ context: now }) => now.spawned.slice(1) });
      }
      if (one.do === 'spawn') {
        enqueue.assign({
          spawned: ({ context: now, spawn }) => [
            ...now.spawned,
            spawn(one.child === 0 ? logic[0] : `c${one.child}`, {
              id: `sp${now.births}`,
              input: inputOf(now, 'sp'),
            }),
          ],
        });
        enqueue(born);
      }
      if (one.do === 'spawnChild') {
        const id = ({ context: now }) => `sc${now.births}`;
        enqueue(spawnChild(`c${one.child}`, { id, input: ({ context: now }) => inputOf(now, 'sc') }));
        enqueue(born);
      }
    });
  }

  const log = assign({
    log: ({ context, event: { type, output, error, snapshot } }) =>
      context.log.length > 10 * FUEL
        ? context.log
        : [
            ...context.log,
            [type.replace(/^xstate\.after\..*/, 'after'), output, error?.message, snapshot?.value].join(),
          ],
  });

  const states = spec.states.map(({ entry, exit, on, after, invoke }, index) => {
    const list = (some, label, hasInvoke = !!invoke) =>
      some.map((one, at) => actionOf(one, hasInvoke, `${index}.${at}.${label}`));
    // A transition's actions run after its source has been left, and its child with it.
    const edge = (one, label) => [
      {
        guard: ({ context }) => context.log.length < 3 * FUEL,
        target: isRoot && one.target === 'end' ? 's0' : one.target,
        reenter: one.target !== undefined,
        actions: [log, ...list(one.actions, label, !!invoke && one.target === undefined)],
      },
      { actions: log },
    ];
    const config = {
      entry: [born, ...list(entry, 'entry')],
      exit: list(exit, 'exit'),
      on: Object.fromEntries(Object.entries(on).map(([type, one]) => [type, edge(one, type)])),
      after: after && { [`wait${index}`]: edge(after, 'after') },
      invoke: invoke && {
        id: 'kid',
        src: invoke.isInline ? logic[invoke.child] : `c${invoke.child}`,
        input: ({ context }) => inputOf(context, 'kid'),
        systemId: isRoot && invoke.isKnown ? 'known' : undefined,
        onDone: edge(invoke.onDone, 'done'),
        onError: edge(invoke.onError, 'error'),
        ...(invoke.watches && { onSnapshot: { actions: log } }),
      },
    };
    return [STATES[index], config];
  });

  return createMachine(
    {
      ...(isRoot && { id: spec.id }),
      context: ({ input }) => ({ name: input.name, log: [], births: 0, spawned: [] }),
      initial: 's0',
      on: { 'xstate.done.actor.*': { actions: log }, 'xstate.error.actor.*': { actions: log } },
      states: { ...Object.fromEntries(states), end: { type: 'final' } },
      output: ({ context }) => context.log.length,
    },
    {
      actors: Object.fromEntries(logic.map((one, index) => [`c${index}`, one])),
      delays: Object.fromEntries(
        STATES.map((_, index) => [`wait${index}`, ({ context }) => delayOf(context, `w${index}`)]),
      ),
    },
  );
}

/** All that can be seen of a tree, from its root's snapshot. */
export function describeTree(snapshot) {
  const { status, value, output, context, children } = snapshot;
  if (!children) return { status, output, context };
  const below = status === 'active' ? Object.entries(children) : [];
  return {
    status,
    value,
    output,
    context: { ...context, spawned: context.spawned.map(({ id }) => id) },
    children: Object.fromEntries(below.map(([id, ref]) => [id, describeTree(ref.getSnapshot())])),
  };
}
