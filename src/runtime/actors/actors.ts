import { AsyncResource } from 'node:async_hooks';
import type { AnyEventObject, AnyStateMachine, ContextFrom, InputFrom } from 'xstate';
import * as z from 'zod';
import { functionArgument, nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError, toError } from '../../base/error.js';
import { fromJsonText, toJsonText } from '../../base/json-text.js';
import { parseRow } from '../engine/actor-codec.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import { Handle, type ActorHandle, type ChangeListener } from '../engine/handle.js';
import type { Step } from '../engine/step.js';
import type { ActorRow } from '../engine/store.js';
import { storeChart } from './chart-kind.js';
import { checkMachineId, userKind, type ActorVersioning } from './user-kind.js';

/** `input` is for a new actor, and is required if the machine's is. */
type GetOptions<M extends AnyStateMachine> =
  undefined extends InputFrom<M> ? [options?: { input?: InputFrom<M> }] : [options: { input: InputFrom<M> }];

/** The stored actors of one machine. */
export interface Actors<M extends AnyStateMachine> {
  /** The actor with that id, which is made if there is none. */
  get(id: string, ...options: GetOptions<M>): Promise<ActorHandle<M>>;
  /** The actor with that id, if there is one. */
  find(id: string): Promise<ActorHandle<M> | undefined>;
}

const getOptions = z.strictObject({ input: z.unknown().optional() });
const eventArgument = z.looseObject({
  type: nameArgument.refine((type) => type !== '*' && !type.startsWith('xstate.'), 'is reserved by XState'),
});

class StoredActors implements Actors<AnyStateMachine> {
  readonly #engine: Engine;
  readonly #kind: ActorKind;
  readonly #listeners = new Map<string, Set<ChangeListener>>();

  constructor(engine: Engine, kind: ActorKind) {
    this.#engine = engine;
    // Otherwise an action would inherit the deadline of whichever caller happened to share its commit.
    const afterCommit = AsyncResource.bind((actor: StoredActor, step: Step) => this.#act(actor, step));
    this.#kind = { ...kind, afterCommit };
    const describe = storeChart(kind);
    engine.register(this.#kind);
    engine.execute(describe).catch((error: unknown) => engine.warn(error));
  }

  async get(id: string, options: { input?: unknown } = {}): Promise<Handle> {
    const address = { kind: this.#kind, id: parseArgument(nameArgument, id, 'id') };
    const { input } = parseArgument(getOptions, options, 'options');
    const copy = input === undefined ? undefined : copyOf(input, 'input');
    return this.#handleOf(
      await this.#engine.execute(async (tx) => (await tx.get(this.#kind, id)) ?? tx.start(address, copy)),
    );
  }

  async find(id: string): Promise<Handle | undefined> {
    parseArgument(nameArgument, id, 'id');
    // Under the lock, since it may have to be migrated.
    const actor = await this.#engine.execute((tx) => tx.get(this.#kind, id));
    return actor && this.#handleOf(actor);
  }

  #handleOf(actor: StoredActor): Handle {
    const address = { kind: actor.kind, id: actor.id };
    return new Handle(actor, {
      engine: this.#engine,
      read: (row) => parseRow(row).persisted,
      send: async (event): Promise<ActorRow> => {
        parseArgument(eventArgument, event, 'event');
        return (await this.#engine.send(address, copyOf<AnyEventObject>(event, 'event'))).actor.row;
      },
      onStep: (listener) => this.#onStep(address.id, listener),
    });
  }

  #onStep(id: string, listener: ChangeListener): () => void {
    const listeners = this.#listeners.get(id) ?? new Set();
    this.#listeners.set(id, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(id);
    };
  }

  /** The step is on disk whatever its actions do, so one that fails is reported, and the others still run. */
  #act(actor: StoredActor, { actions, facts }: Step): void {
    let self: Handle | undefined;
    const getSelf = () => (self ??= this.#handleOf(actor));
    for (const { type, exec, info, params } of actions) {
      const run = async () => {
        const args = Object.defineProperty({ ...info }, 'self', { get: getSelf });
        return exec?.(args, params);
      };
      run().catch((cause: unknown) => {
        const what = `Action "${type}" of ${actor.row.kind} ${actor.id} failed, and is not run again`;
        this.#engine.warn(new Error(`${what}: ${toError(cause).message}`, { cause }));
      });
    }
    for (const listener of this.#listeners.get(actor.id) ?? []) listener(actor.row, facts);
  }
}

/** What the caller does to its object afterwards cannot reach the actor. */
function copyOf<T>(value: unknown, name: string): T {
  return fromJsonText(toJsonText(value, name, { dropUndefinedFields: true }).text);
}

const machineArgument = z.looseObject(
  { provide: functionArgument, root: z.looseObject({}) },
  'must be an XState machine, from `createMachine`',
);
const versioning = z.strictObject({
  version: z.int32().positive().optional(),
  migrate: functionArgument.optional(),
});

/** @internal The machines that a user has given this runtime. Each id has one, since its timers fire whoever set them. */
export class UserMachines {
  readonly #engine: Engine;
  readonly #takenIds: readonly string[];
  readonly #known = new Map<string, { machine: AnyStateMachine; version?: number; actors: StoredActors }>();

  constructor(engine: Engine, takenIds: readonly string[]) {
    this.#engine = engine;
    this.#takenIds = takenIds;
  }

  actorsOf<M extends AnyStateMachine>(machine: M, options: ActorVersioning<ContextFrom<M>>): Actors<M>;
  actorsOf(machine: AnyStateMachine, options: ActorVersioning): Actors<AnyStateMachine> {
    parseArgument(machineArgument, machine, 'machine');
    const { version } = parseArgument(versioning, options, 'options');
    const known = this.#known.get(machine.id);
    if (known?.machine === machine && (version ?? known.version) === known.version) return known.actors;
    if (known) {
      throw new HandraiseError(
        'invalid_argument',
        `This runtime already has another machine, or version, with the id "${machine.id}". Call \`actors\` once, and keep what it returns.`,
      );
    }
    checkMachineId(machine, this.#takenIds);
    const actors = new StoredActors(this.#engine, userKind(machine, options));
    this.#known.set(machine.id, { machine, version: version ?? 1, actors });
    return actors;
  }
}
