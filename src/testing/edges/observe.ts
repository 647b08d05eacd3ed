import {
  createActor,
  type ActorLogic,
  type AnyActorScope,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyTransitionDefinition,
  type ExecutableActionObject,
  type InspectionEvent,
  type Snapshot,
} from 'xstate';

export interface Timer {
  id?: string;
  dueAt: number;
  event: AnyEventObject;
}

export interface Observation {
  snapshot: AnyMachineSnapshot;
  /** The timers that run after the step, soonest first. */
  timers: readonly Timer[];
  started: Timer[];
  emitted: AnyEventObject[];
  taken: AnyTransitionDefinition[];
}

type BuiltInAction =
  | { type: 'xstate.raise'; params: { event: AnyEventObject; id?: string; delay?: number } }
  | { type: 'xstate.cancel'; params: { sendId: string } }
  | { type: 'xstate.emit'; params: { event: AnyEventObject } };

const isBuiltIn = (action: { type: string }): action is BuiltInAction => action.type.startsWith('xstate.');

const ignore = () => {};

/** An idle actor's scope, and whoever inspects its system. */
interface Host {
  scope: AnyActorScope;
  listener(event: InspectionEvent): void;
}

/** A host is reused, since making one costs more than most steps do. */
let spareHost: Host | undefined;

/**
 * Takes one step of a machine, running no action and starting no actor. A snapshot does not tell what was
 * emitted, which timers run or which branch was taken. The scope that `step` is given hears all three.
 */
export function observe(
  timers: readonly Timer[],
  now: number,
  step: (scope: AnyActorScope, emitted: readonly AnyEventObject[]) => AnyMachineSnapshot,
): Observation {
  const started: Timer[] = [];
  const emitted: AnyEventObject[] = [];
  const taken: AnyTransitionDefinition[] = [];
  const host = spareHost ?? newHost();
  spareHost = undefined;
  let hasMadeActor = false;
  host.listener = (event) => {
    if (event.type === '@xstate.microstep') taken.push(...event._transitions);
    hasMadeActor ||= event.type === '@xstate.actor';
  };

  function note(action: BuiltInAction): void {
    if (action.type === 'xstate.emit') emitted.push(action.params.event);
    else if (action.type === 'xstate.cancel') timers = timers.filter(({ id }) => id !== action.params.sendId);
    else if (action.type === 'xstate.raise' && action.params.delay !== undefined) {
      const { id, delay, event } = action.params;
      const timer = { id, dueAt: now + Math.max(0, delay), event };
      const others = timers.filter((other) => id === undefined || other.id !== id);
      started.push(timer);
      timers = [...others, timer].sort((a, b) => a.dueAt - b.dueAt);
    }
  }

  const scope = {
    ...host.scope,
    actionExecutor: (action: ExecutableActionObject) => isBuiltIn(action) && note(action),
    defer: ignore,
    stopChild: ignore,
  };
  const snapshot = step(scope, emitted);
  // A system takes an invoked actor's `systemId` only once.
  if (!hasMadeActor) spareHost = host;
  if (snapshot.status === 'error') throw snapshot.error;
  return { snapshot, timers, started, emitted, taken };
}

function newHost(): Host {
  const holder: ActorLogic<Snapshot<undefined> & { scope: AnyActorScope }, AnyEventObject> = {
    getInitialSnapshot: (scope) => ({ status: 'active', output: undefined, error: undefined, scope }),
    transition: (snapshot) => snapshot,
    getPersistedSnapshot: (snapshot) => snapshot,
  };
  const actor = createActor(holder);
  const host: Host = { scope: actor.getSnapshot().scope, listener: ignore };
  actor.system.inspect((event) => host.listener(event));
  return host;
}
