import type { AnyEventObject } from 'xstate';
import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { inThisContext } from '../../base/async-context.js';
import { outsideSpans } from '../../base/tracer.js';
import { hasCode } from '../../base/error.js';
import { checkSize, limits } from '../../base/limits.js';
import type { Context } from '../context.js';
import { keyOf } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { Handle } from '../engine/handle.js';
import type { LastingFollower } from '../engine/poller.js';
import type { ActorName, ActorRow } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import { Session } from '../prompts/session.js';
import type { SessionContext } from '../prompts/session-context.js';
import type { Chart } from './charts/charts.js';
import { Aftermath } from './delivery/aftermath.js';
import { Cascade, type SendStatus } from './delivery/cascade.js';
import { LiveTree } from './delivery/live-tree.js';
import type { StoredStep } from './delivery/store-step.js';
import type { StoredActivity } from './invoked/activity-kind.js';
import { ActivityRunner } from './invoked/activity-runner.js';
import type { Sessions } from './invoked/requests.js';
import type { Birth } from './steps/outcome.js';
import { pack } from './steps/packing.js';
import type { Reference } from './steps/references.js';
import { sessionOf } from './steps/saved-actor.js';

type Work<T> = (cascade: Cascade, tx: Transaction) => Promise<T>;

const eventArgument = z.looseObject({
  type: nameArgument.refine((type) => type !== '*' && !type.startsWith('xstate.'), 'is reserved by XState'),
});
const sendOptions = z.lazy(() =>
  z.strictObject({
    key: z.string().min(1, 'must not be empty').optional(),
    by: nameArgument.optional(),
  }),
);

/** The users' machines that one runtime has. It takes their steps, and runs what follows each commit. */
export class ActorSystem {
  readonly context: Context;
  readonly engine: Engine;
  /** The trees that keep up with the store, by session. */
  readonly followed = new Map<string, Set<LiveTree>>();
  lastRestore: unknown;
  readonly sessionNamed: (name: string) => SessionContext;
  readonly #charts = new Map<string, Chart>();
  readonly #rootKinds: string[] = [];
  #runner: ActivityRunner | undefined;
  #isFollowing = false;
  #seenSeq = 0;
  /** Otherwise an action would inherit the deadline of whichever caller happened to share its commit. */
  readonly #outsideCallers = inThisContext(outsideSpans);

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
    this.#outsideCallers(() => (this.#runner ??= new ActivityRunner(this)));
    this.follow();
  }

  /** One reader of the journal serves the activities and every tree. */
  follow(): void {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    const trees = () => [...this.followed.values()].flatMap((some) => [...some]);
    const follower: LastingFollower = {
      started: () => {
        this.#runner?.search();
        for (const tree of trees()) tree.lookAgain();
      },
      next: (entry) => {
        this.#seenSeq = entry.seq;
        this.#runner?.notice(entry);
        // A damaged row does not say which tree it was of.
        const concerned = entry.event === 'discard' ? trees() : this.followed.get(entry.session ?? '');
        for (const tree of concerned ?? []) tree.notice(entry);
      },
      error: (error) => {
        this.#isFollowing = hasCode(error, 'store_restored');
        if (hasCode(error, 'store_restored')) this.lastRestore = error;
        this.#seenSeq = 0;
        const ended = trees();
        // First, since a subscriber may subscribe again as it hears.
        this.followed.clear();
        for (const tree of ended) tree.fail(error);
      },
    };
    this.#outsideCallers(() => this.engine.followAlways(follower));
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

  /** The one that keeps up with the store, if there is one. */
  treeOf(root: ActorName): LiveTree {
    const [followed] = this.followed.get(sessionOf(root)) ?? [];
    return followed ?? new LiveTree(this, root);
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

  /** Does `work`, and gives a handle of the root as that leaves it, with its whole tree as at that moment. */
  async handleAfter(root: Reference, work: Work<unknown>): Promise<Handle | undefined> {
    const fetch = async (tx: Transaction) => {
      await this.#within(tx, work);
      const earlier = this.treeOf(root);
      const relatives = await earlier.fetch(tx, root, earlier.newRelatives({ isWhole: true }));
      const row = relatives.members.get(keyOf(root))?.row;
      const { journalHead } = tx;
      const held = { row, tree: earlier, release: () => {} };
      // From the commit on, since a later command of the same commit may change the tree.
      tx.afterCommit(() => {
        held.tree = this.treeOf(root);
        held.release = held.tree.keepUpWith();
        held.tree.take(relatives);
        // A server may tell of a later commit before it answers this one.
        if (this.#seenSeq > journalHead) held.tree.lookAgain();
      });
      return held;
    };
    const { row, tree, release } = await this.engine.execute(fetch, { lookup: { actor: root } });
    try {
      const handle = row && tree.newHandle(root, row);
      if (handle) tree.show(tree.rowOf(root) ?? row);
      return handle;
    } finally {
      release();
    }
  }

  /** Also gives the receiver's row as the event left it, and `tree` then has all that goes with that. */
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
    const { result, relatives } = await this.engine.execute(
      async (tx) => ({
        result: await this.#within(tx, (cascade) => cascade.send(to, sent, checked)),
        relatives: await tree.fetch(tx, to),
      }),
      { lookup: { actor: to } },
    );
    // After the commit's effects, which show each step on the way.
    tree.take(relatives);
    return { result, row: relatives.members.get(keyOf(to))?.row };
  }

  emit({ row, snapshot }: StoredActivity, event: AnyEventObject): void {
    for (const tree of this.followed.get(sessionOf(snapshot.context.work.root)) ?? [])
      tree.show(row, [event]);
  }

  async #within<T>(tx: Transaction, work: Work<T>): Promise<T> {
    const aftermath = new Aftermath(this, tx);
    // First, so that a step's actions come before the activities that it starts.
    tx.afterCommit(() => this.#outsideCallers(() => aftermath.carryOut()));
    const host = {
      chartOf: (kind: string) => this.chartOf(kind),
      refsOf: (root: ActorName) => aftermath.treeOf(root).refs,
      sessionNamed: this.sessionNamed,
      startActivity: async (then: Transaction, birth: Birth) => this.#runner?.create(then, birth),
      onStep: (step: StoredStep) => aftermath.add(step),
    };
    const result = await Cascade.run(tx, host, (cascade) => work(cascade, tx));
    await aftermath.fetch();
    return result;
  }
}
