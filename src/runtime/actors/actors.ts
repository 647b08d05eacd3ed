import type {
  ActorRefFrom,
  AnyActorRef,
  AnyEventObject,
  AnyStateMachine,
  ContextFrom,
  InputFrom,
} from 'xstate';
import * as z from 'zod';
import { byOptions, functionArgument, nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import type { ByOptions } from '../../base/operator.js';
import { vanished } from '../engine/actor-codec.js';
import type { ActorHandle, Handle, SendOptions } from '../engine/handle.js';
import type { ActorSystem } from './actor-system.js';
import { chartsOf, checkMachineId, type ActorVersioning, type Chart } from './charts/charts.js';
import { deleteTree } from './deleting.js';
import { introduce, upgradeAll, type MigrateResult } from './deploys.js';
import { listActors, type ActorFilter } from './listing.js';
import type { ActorSnapshot } from './snapshots.js';
import { pack } from './steps/packing.js';
import type { Reference } from './steps/references.js';

/** `input` is for a new actor, and is required if the machine's is. */
type GetOptions<M extends AnyStateMachine> =
  undefined extends InputFrom<M> ? [options?: { input?: InputFrom<M> }] : [options: { input: InputFrom<M> }];

/** `duplicate` means that the actor has had an event with that key, and `ended` that it takes no more. */
export interface ActorReceipt {
  status: 'recorded' | 'duplicate' | 'notFound' | 'ended';
}

/** The stored actors of one machine, for a process that need not have it. */
export interface NamedActors<Ref = AnyActorRef, Event = AnyEventObject> {
  /** A target for `sendTo`, which can also be kept in a context or sent in an event. It reads nothing. */
  ref(id: string): Ref;
  /** Without the machine, the event waits in the store for a process that has it. */
  send(id: string, event: Event, options?: SendOptions & ByOptions): Promise<ActorReceipt>;
  /** Oldest first. */
  list(filter?: ActorFilter): Promise<ActorSnapshot[]>;
  /** Stops the actor and all below it, and removes them. Gives `recorded` or `notFound`. */
  delete(id: string, options?: ByOptions): Promise<ActorReceipt>;
}

/** The stored actors of one machine. */
export interface Actors<M extends AnyStateMachine> extends NamedActors<
  ActorRefFrom<M>,
  Parameters<ActorHandle<M>['send']>[0]
> {
  /** The actor with that id, which is made if there is none. */
  get(id: string, ...options: GetOptions<M>): Promise<ActorHandle<M>>;
  /** The actor with that id, if there is one. */
  find(id: string): Promise<ActorHandle<M> | undefined>;
  /** Migrates every actor of an earlier version. The others are migrated by their next step. */
  migrateAll(): Promise<MigrateResult>;
}

const getOptions = z.strictObject({ input: z.unknown().optional() });

class ActorsByName implements NamedActors {
  protected readonly system: ActorSystem;
  readonly #kind: string;

  constructor(system: ActorSystem, kind: string) {
    this.system = system;
    this.#kind = kind;
  }

  ref(id: string): AnyActorRef {
    const actor = this.referenceTo(id);
    return this.system.treeOf(actor).refs.to(actor);
  }

  async send(id: string, event: unknown, options: unknown = {}): Promise<ActorReceipt> {
    const actor = this.referenceTo(id);
    return { status: (await this.system.send(this.system.treeOf(actor), actor, event, options)).result };
  }

  list(filter: ActorFilter = {}): Promise<ActorSnapshot[]> {
    return listActors(this.system.engine, this.#kind, this.system.chartOf(this.#kind)?.machine, filter);
  }

  async delete(id: string, options: ByOptions = {}): Promise<ActorReceipt> {
    const { operator } = this.system.context;
    const { by } = parseArgument(byOptions, options, 'options');
    if (this.#kind.includes('/'))
      throw new HandraiseError(
        'invalid_argument',
        'A child goes with its tree. Delete the root, or have its parent stop it.',
      );
    const wasThere = await deleteTree(this.system, this.referenceTo(id), operator.nameWith(by));
    return { status: wasThere ? 'recorded' : 'notFound' };
  }

  protected referenceTo(id: string): Reference {
    return { kind: this.#kind, id: parseArgument(nameArgument, id, 'id'), name: id };
  }
}

class StoredActors extends ActorsByName {
  readonly #charts: [Chart, ...Chart[]];

  constructor(system: ActorSystem, charts: [Chart, ...Chart[]]) {
    super(system, charts[0].kind);
    this.#charts = charts;
    const begin = introduce(system, charts);
    system.add(charts);
    system.context.underWay.include(begin()).catch((error: unknown) => system.engine.warn(error));
  }

  async get(id: string, options: { input?: unknown } = {}): Promise<Handle> {
    const actor = this.referenceTo(id);
    const input = pack(parseArgument(getOptions, options, 'options'), '');
    const handle = await this.system.handleAfter(actor, async (cascade, tx) => {
      if (!(await tx.row(actor))) await cascade.start(this.#charts[0], id, input);
    });
    return handle ?? vanished(actor.kind, id);
  }

  async find(id: string): Promise<Handle | undefined> {
    // In a transaction, so that it comes after this process's earlier sends, and shows the tree at one moment.
    return this.system.handleAfter(this.referenceTo(id), async () => {});
  }

  migrateAll(): Promise<MigrateResult> {
    const [{ version }] = this.#charts;
    return upgradeAll(this.system, this.#charts, (row) => row.version < version);
  }
}

const machineArgument = z.looseObject(
  { provide: functionArgument, root: z.looseObject({}) },
  'must be an XState machine, from `createMachine`',
);
const migration: z.ZodType = z.strictObject({
  migrate: functionArgument.optional(),
  children: z
    .record(
      z.string(),
      z.lazy(() => migration),
    )
    .optional(),
});
const versioning = z.lazy(() =>
  z.strictObject({
    version: z.int32().positive().optional(),
    migrate: functionArgument.optional(),
    children: z.record(z.string(), migration).optional(),
  }),
);

/** @internal The machines that a user has given this runtime. Each id has one, since its timers fire whoever set them. */
export class UserMachines {
  readonly #system: ActorSystem;
  readonly #takenIds: readonly string[];
  readonly #known = new Map<string, { machine: AnyStateMachine; version?: number; actors: StoredActors }>();

  constructor(system: ActorSystem, takenIds: readonly string[]) {
    this.#system = system;
    this.#takenIds = takenIds;
  }

  named(kind: string): NamedActors {
    const [root = ''] = parseArgument(nameArgument, kind, "the machine's id").split('/');
    checkMachineId(root, this.#takenIds);
    return new ActorsByName(this.#system, kind);
  }

  actorsOf<M extends AnyStateMachine>(machine: M, options: ActorVersioning<ContextFrom<M>>): Actors<M>;
  actorsOf(machine: AnyStateMachine, options: ActorVersioning): object {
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
    checkMachineId(machine.id, this.#takenIds);
    const actors = new StoredActors(this.#system, chartsOf(machine, options));
    this.#known.set(machine.id, { machine, version: version ?? 1, actors });
    return actors;
  }
}
