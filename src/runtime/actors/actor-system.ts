import { AsyncResource } from 'node:async_hooks';
import type { AnyEventObject } from 'xstate';
import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { toError } from '../../base/error.js';
import { checkSize, limits } from '../../base/limits.js';
import type { Context } from '../context.js';
import { keyOf } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { ActorName, ActorRow } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import type { SessionContext } from '../prompts/session-context.js';
import { Session } from '../prompts/session.js';
import type { StoredActivity } from './activity-kind.js';
import { ActivityRunner } from './activity-runner.js';
import { Cascade, type CascadeHost, type SendStatus, type StoredStep } from './cascade.js';
import type { Chart } from './charts.js';
import { LiveTree } from './live-tree.js';
import { pack } from './packing.js';
import type { Relatives } from './relatives.js';
import type { Sessions } from './requests.js';
import { rootOf, sessionOf } from './saved-actor.js';

type Work<T> = (cascade: Cascade, tx: Transaction) => Promise<T>;

const eventArgument = z.looseObject({
  type: nameArgument.refine((type) => type !== '*' && !type.startsWith('xstate.'), 'is reserved by XState'),
});
const sendOptions = z.strictObject({
  key: z.string().min(1, 'must not be empty').optional(),
  by: nameArgument.optional(),
});

/** The users' machines that one runtime has. It takes their steps, and runs what follows each commit. */
export class ActorSystem {
  readonly context: Context;
  readonly engine: Engine;
  /** The trees that have a handle, by session. */
  readonly followed = new Map<string, Set<LiveTree>>();
  readonly sessionNamed: (name: string) => SessionContext;
  readonly #charts = new Map<string, Chart>();
  readonly #rootKinds: string[] = [];
  #runner: ActivityRunner | undefined;
  /** Otherwise an action would inherit the deadline of whichever caller happened to share its commit. */
  readonly #outsideCallers = AsyncResource.bind((work: () => void) => work());

  constructor(context: Context, sessionNamed: (name: string) => SessionContext) {
    this.context = context;
    this.engine = context.engine;
    this.sessionNamed = sessionNamed;
  }

  /** From now on this process fires the timers of these charts, and runs their activities. */
  add([root, ...below]: [Chart, ...Chart[]]): void {
    for (const chart of [root, ...below]) {
      const { kind } = chart;
      this.engine.register(kind, {
        fire: (tx, id) => this.#within(tx, (cascade) => cascade.fire({ kind, id }, tx.at)),
      });
      this.#charts.set(kind, chart);
    }
    this.#rootKinds.push(root.kind);
    this.#runner?.search();
    this.#outsideCallers(() => this.#follow());
  }

  #follow(): void {
    if (this.#runner) return;
    const runner = (this.#runner = new ActivityRunner(this));
    this.engine.followAlways({
      started: () => runner.search(),
      next: (entry) => {
        runner.notice(entry);
        for (const tree of this.followed.get(entry.session ?? '') ?? []) tree.notice(entry);
      },
    });
  }

  chartOf(kind: string): Chart | undefined {
    return this.#charts.get(kind);
  }

  rootKinds(): string[] {
    return this.#rootKinds;
  }

  now(): number {
    return this.engine.clock.now();
  }

  newTree(root: ActorName): LiveTree {
    return new LiveTree(this, root);
  }

  readonly sessions: Sessions = (name, request, root) => {
    const given = name === undefined && request.type === 'ask' ? request.session : undefined;
    return given
      ? { ...this.sessionNamed(given.name), interactive: Session.isInteractive(given) }
      : this.sessionNamed(name ?? sessionOf(root));
  };

  execute<T>(work: Work<T>): Promise<T> {
    return this.engine.execute((tx) => this.#within(tx, work));
  }

  report<T>(work: Work<T>): Promise<T> {
    return this.engine.reportBy((tx) => this.#within(tx, work));
  }

  /** As `execute`. It also gives the actor's row as the command left it, and `tree` then has all that goes with that. */
  async executeFor<T>(
    tree: LiveTree,
    name: ActorName,
    work: Work<T>,
  ): Promise<{ result: T; row?: ActorRow }> {
    const { result, relatives } = await this.engine.execute(async (tx) => ({
      result: await this.#within(tx, work),
      relatives: await tree.fetch(tx, name),
    }));
    // After the commit's effects, which show each step on the way.
    tree.take(relatives);
    return { result, row: relatives.members.get(keyOf(name))?.row };
  }

  async send(
    tree: LiveTree,
    to: ActorName,
    event: unknown,
    options: unknown,
  ): Promise<{ result: SendStatus; row?: ActorRow }> {
    const { operator } = this.context;
    const { key, by } = parseArgument(sendOptions, options, 'options');
    const checked = { key, by: operator.isAgent ? operator.nameWith(by) : by };
    checkSize(checked.key ?? '', limits.textBytes, 'a key');
    parseArgument(eventArgument, event, 'event');
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- it has just been checked, and a parsed copy would lose the fields of an instance
    const sent = pack({ event: event as AnyEventObject }, '');
    return this.executeFor(tree, to, (cascade) => cascade.send(to, sent, checked));
  }

  emit({ row, snapshot }: StoredActivity, event: AnyEventObject): void {
    for (const tree of this.followed.get(sessionOf(snapshot.context.work.root)) ?? [])
      tree.show(row, [event]);
  }

  /** Runs a cascade, and arranges what follows its commit: the actions of its steps, and the news for handles. */
  async #within<T>(tx: Transaction, work: Work<T>): Promise<T> {
    const trees = new Map<string, { tree: LiveTree; relatives?: Relatives }>();
    const treeOf = (root: ActorName) => {
      const entry = trees.get(keyOf(root)) ?? { tree: this.newTree(root) };
      trees.set(keyOf(root), entry);
      return entry;
    };
    const steps: (StoredStep & { tree: LiveTree })[] = [];
    const host: CascadeHost = {
      chartOf: (kind) => this.chartOf(kind),
      refsOf: (root) => treeOf(root).tree.refs,
      sessionNamed: this.sessionNamed,
      startActivity: async (then, birth) => this.#runner?.create(then, birth),
      onStep: (step) => {
        const { tree } = treeOf(rootOf({ row: step.row, saved: step.outcome.saved }));
        if (step.outcome.actions.length > 0 || this.followed.has(tree.session)) steps.push({ tree, ...step });
      },
    };
    // First, so that a step's actions come before the activities that it starts.
    tx.afterCommit(() => this.#outsideCallers(() => this.#afterCommit([...trees.values()], steps)));
    const result = await Cascade.run(tx, host, (cascade) => work(cascade, tx));
    for (const { row, outcome, tree } of steps) {
      const relatives = (treeOf(rootOf({ row, saved: outcome.saved })).relatives ??= tree.newRelatives());
      await relatives.fetch(tx, row);
      await relatives.fetchAround(tx, outcome.saved);
    }
    return result;
  }

  #afterCommit(
    trees: { tree: LiveTree; relatives?: Relatives }[],
    steps: (StoredStep & { tree: LiveTree })[],
  ): void {
    for (const { tree, relatives } of trees) if (relatives) tree.take(relatives);
    for (const step of steps) this.#act(step);
    for (const { tree, relatives } of trees) {
      const shown = steps.flatMap(({ tree: its, row, outcome }) =>
        its === tree ? { row, emitted: outcome.emitted } : [],
      );
      if (relatives) for (const other of this.followed.get(tree.session) ?? []) other.take(relatives, shown);
    }
  }

  /** The step is on disk whatever its actions do, so one that fails is reported, and the others still run. */
  #act({ row, outcome: { actions, saved }, holdsEnding }: StoredStep): void {
    const { engine, underWay } = this.context;
    const warnOf = (type: string) => (cause: unknown) => {
      const what = `Action "${type}" of ${row.kind} ${row.id} failed, and is not run again`;
      engine.warn(new Error(`${what}: ${toError(cause).message}`, { cause }));
    };
    let thrown: { type: string; error: unknown } | undefined;
    for (const action of actions) {
      const { type } = action;
      try {
        const result = action.run();
        if (result instanceof Promise) void underWay.run(result.catch(warnOf(type)));
      } catch (error) {
        if (saved.place && !thrown) thrown = { type, error };
        else warnOf(type)(error);
      }
    }
    if (!thrown && !holdsEnding) return;
    const finish = async () => {
      const isTaken = await this.report((cascade) => cascade.afterActions(row, thrown));
      if (thrown && !isTaken) warnOf(thrown.type)(thrown.error);
    };
    void underWay.run(finish().catch((error: unknown) => engine.warn(error)));
  }
}
