import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { requireHuman, type ByOptions } from '../../base/operator.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { Context } from '../context.js';
import type { SendOptions } from '../engine/handle.js';
import type { ActorName, ActorRow } from '../engine/store.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { reportOn, type ActorReport } from './actor-report.js';
import type { ActorReceipt, NamedActors } from './actors.js';
import { chartKind } from './charts/chart-kind.js';
import { activityKind, isActivity } from './invoked/activity-kind.js';
import type { ActorFilter } from './listing.js';
import type { ActorSnapshot } from './snapshots.js';
import { rootKindOf, rootOfRow } from './tree-rows.js';

/** A process that has the machine hears of a commit within milliseconds. */
const PICK_UP_MS = 1000;

const listFilter = z.looseObject({ machine: nameArgument.optional(), limit: z.int().default(1000) });

/** What a human does with users' actors, from the command line or over HTTP. It needs none of their machines. */
export class ActorAdmin {
  readonly #context: Context;
  readonly #named: (kind: string) => NamedActors;

  constructor(context: Context, named: (kind: string) => NamedActors) {
    this.#context = context;
    this.#named = named;
  }

  /** The id of each machine that a program has given this store, and of each child machine. */
  async machines(): Promise<string[]> {
    const charts = await (await this.#context.engine.read()).find(chartKind, { states: ['described'] });
    return charts.map(({ id }) => id);
  }

  /** Oldest first. Without `machine`, the roots of them all. */
  async list(filter: ActorFilter & { machine?: string }): Promise<ActorSnapshot[]> {
    const { machine, limit } = parseArgument(listFilter, filter, 'filter');
    const { machine: _, ...rest } = filter;
    if (machine !== undefined) return this.#named(machine).list(rest);
    if (rest.state !== undefined || rest.tag !== undefined)
      throw new HandraiseError('invalid_argument', 'A state or a tag belongs to a machine. Name one.');
    const roots = (await this.machines()).filter((kind) => kind === rootKindOf(kind));
    const lists = await Promise.all(roots.map((kind) => this.#named(kind).list(rest)));
    return lists
      .flat()
      .toSorted((one, other) => one.createdSeq - other.createdSeq)
      .slice(0, limit);
  }

  show(kind: string, id: string): Promise<ActorReport | undefined> {
    return reportOn(this.#context.engine, { kind, id: parseArgument(nameArgument, id, 'id') });
  }

  async send(
    kind: string,
    id: string,
    event: { type: string },
    options: SendOptions & ByOptions,
  ): Promise<ActorReceipt> {
    const { operator } = this.#context;
    requireHuman(operator, 'send to an actor');
    return this.#named(kind).send(id, event, { by: operator.name, ...options });
  }

  async delete(kind: string, id: string, options: ByOptions): Promise<ActorReceipt> {
    requireHuman(this.#context.operator, 'delete an actor');
    return this.#named(kind).delete(id, options);
  }

  /** Waits a moment for some process to take what is due for the actor now. If none does, gives the machine that it needs. */
  async machineAwaitedBy(name: ActorName): Promise<string | undefined> {
    const { engine, store } = this.#context;
    const now = engine.clock.now();
    const isDue = (row: ActorRow) => (isActivity(row) ? row.state === 'due' : (row.dueAt ?? Infinity) <= now);
    const after = await store.journalHead();
    const row = await engine.stored.row(name);
    if (!row || !isDue(row)) return undefined;
    const isTaken = await WaitLimit.of(engine.clock, { wait: PICK_UP_MS }).wait<true>((resolve) => {
      // An error means that the store has gone, which is not for this caller to report.
      const error = () => resolve(true);
      const look = () =>
        void engine.stored.row(name).then((seen) => (seen && isDue(seen)) || resolve(true), error);
      return engine.follow(after, {
        next: ({ kind, id }) => kind === name.kind && id === name.id && look(),
        error,
      });
    });
    return isTaken ? undefined : rootOfRow(row).kind;
  }

  /** The same, for whichever actors wait for that prompt's answer. */
  async machineAwaitedAfter(promptId: string): Promise<string | undefined> {
    const { stored } = this.#context.engine;
    const awaitedBy = async (watcher: ActorName) => {
      const activity = isActivity(watcher) ? await stored.get(activityKind, watcher.id) : undefined;
      const isOver = activity?.snapshot.hasTag('finished');
      return this.machineAwaitedBy(activity && isOver ? activity.snapshot.context.work.parent : watcher);
    };
    const watchers = (await stored.get(promptKind, promptId))?.watchers ?? [];
    const looks = watchers.map((one) =>
      awaitedBy(one).catch((error: unknown) => stored.skipIfDamaged(error)),
    );
    return (await Promise.all(looks)).find(Boolean);
  }
}
