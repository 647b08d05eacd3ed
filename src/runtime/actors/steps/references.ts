import type { AnyActorRef, AnyActorScope, InspectionEvent, Snapshot } from 'xstate';
import { randomId } from '../../../base/random-id.js';
import { keyOf } from '../../engine/actor-kind.js';
import { idleSystem } from '../../engine/step.js';
import type { ActorName } from '../../engine/store.js';

/** A stored actor's address, with the `id` that XState knows it by. */
export interface Reference extends ActorName {
  name: string;
}

/** What stands behind a reference. During a step it is the step, and otherwise the store. */
interface World {
  send(to: Reference, event: unknown, options?: unknown): unknown;
  snapshotOf(actor: Reference): Snapshot<unknown>;
  /** The tree's actors that have a `systemId`. */
  registry(): Record<string, Reference>;
}

export interface LiveWorld extends World {
  handleOf(actor: Reference): AnyActorRef;
}

interface StepWorld extends World {
  /** XState has made an actor for a child, and is about to ask its logic for a first snapshot. */
  onNewActor(actor: object): void;
}

const REFERENCE = Symbol('reference');

/** A step is synchronous, so whatever is done with a reference meanwhile is that step's doing. */
let stepping: StepWorld | undefined;

export function during<T>(step: StepWorld, run: () => T): T {
  const outer = stepping;
  stepping = step;
  try {
    return run();
  } finally {
    stepping = outer;
  }
}

/** From now on the object can be stored, and be the target of `sendTo`. */
export function standFor<T extends object>(actor: T, reference: Reference): T {
  return Object.assign(actor, { [REFERENCE]: reference });
}

export function referenceOf(value: object): Reference | undefined {
  const marked: { [REFERENCE]?: Reference } = value;
  return marked[REFERENCE];
}

/** The `ActorRef`s of one tree. Each actor has one, so that two references to it are equal. */
export class Refs {
  readonly system: AnyActorScope['system'];
  readonly #world: LiveWorld;
  readonly #made = new Map<string, AnyActorRef>();

  constructor(world: LiveWorld) {
    this.#world = world;
    const getAll = () => {
      const entries = Object.entries((stepping ?? world).registry());
      return Object.fromEntries(entries.map(([systemId, actor]) => [systemId, this.to(actor)]));
    };
    const get = (systemId: PropertyKey) => {
      const registry = (stepping ?? world).registry();
      const actor = Object.hasOwn(registry, systemId) ? registry[String(systemId)] : undefined;
      return actor && this.to(actor);
    };
    this.system = Object.assign({}, idleSystem, AS_PARENT_SYSTEM, { get, getAll });
  }

  to(reference: Reference): AnyActorRef {
    const key = keyOf(reference);
    let ref = this.#made.get(key);
    if (!ref) this.#made.set(key, (ref = newRef(reference, this.#world, this.system)));
    return ref;
  }

  forget(key: string): void {
    this.#made.delete(key);
  }
}

/** What XState calls on a parent's system as it makes a child. The store keeps the registry, so that needs none. */
const AS_PARENT_SYSTEM = {
  _bookId: randomId,
  _register: (id: string) => id,
  _set() {},
  _unregister() {},
  _sendInspectionEvent(event: InspectionEvent) {
    if (event.type === '@xstate.actor') stepping?.onNewActor(event.actorRef);
  },
};

function newRef({ kind, id, name }: Reference, world: LiveWorld, system: Refs['system']): AnyActorRef {
  const reference = { kind, id, name };
  const handle = () => {
    if (!stepping) return world.handleOf(reference);
    throw new Error(
      `A guard or an \`assign\` cannot subscribe to "${name}". Use \`onSnapshot\`, or a callback.`,
    );
  };
  const ref = {
    [REFERENCE]: reference,
    id: name,
    sessionId: id,
    system,
    send: (event: unknown, options?: unknown) => (stepping ?? world).send(reference, event, options),
    getSnapshot: () => (stepping ?? world).snapshotOf(reference),
    getPersistedSnapshot: () => handle().getPersistedSnapshot(),
    subscribe: (...args: Parameters<AnyActorRef['subscribe']>) => handle().subscribe(...args),
    on: (...args: Parameters<AnyActorRef['on']>) => handle().on(...args),
    stop() {},
    // XState's own marker, by which `createActor` finds a child again.
    toJSON: () => ({ xstate$$type: 1, id: name }),
  };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- it has all of an `ActorRef` but what XState keeps for itself
  return ref as unknown as AnyActorRef;
}
