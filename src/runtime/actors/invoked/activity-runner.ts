import { inThisContext } from '../../../base/async-context.js';
import { fromJsonText } from '../../../base/json-text.js';
import { randomId } from '../../../base/random-id.js';
import { outsideSpans } from '../../../base/tracer.js';
import type { Owner, ProcessIdentity } from '../../../machines/owner.js';
import { ActivityPool } from '../../activities/activity-pool.js';
import { statesTagged } from '../../engine/actor-kind.js';
import type { ActorName, JournalRow } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { promptKind } from '../../prompts/prompt-kind.js';
import type { Chart, Logic } from '../charts/charts.js';
import type { Cascade } from '../delivery/cascade.js';
import type { LiveTree } from '../delivery/live-tree.js';
import type { Birth } from '../steps/outcome.js';
import { childrenOf, nameOf, readSaved } from '../steps/saved-actor.js';
import {
  activityKind,
  groupOfWork,
  isActivity,
  type ActivityData,
  type StoredActivity,
} from './activity-kind.js';
import { ActivityRun, type RunHost } from './activity-run.js';
import { claimCall, runCall } from './guarded-run.js';
import { openRequest, type Sessions } from './requests.js';

const DUE = statesTagged(activityKind.machine, 'claimable');
const OVERDUE = 'running.overdue';
const WORTH_A_LOOK = [...DUE, OVERDUE];
/** In one process. The rest wait for another, or for one of these to end. */
const MOST_LISTENERS = 10_000;
/** How many listeners are being claimed at once. */
const LISTENER_CLAIMS = 100;

export interface RunnerHost extends RunHost {
  chartOf(kind: string): Chart | undefined;
  rootKinds(): string[];
  treeOf(root: ActorName): LiveTree;
  sessions: Sessions;
  execute<T>(work: (cascade: Cascade, tx: Transaction) => Promise<T>): Promise<T>;
}

/** Starts work that has been claimed, once the claim is on disk. Resolves when it needs its slot no longer. */
type Start = () => Promise<void>;

/** Takes the activities of the machines that this process has, and runs them. */
export class ActivityRunner {
  /** Resolves once activities can be claimed in the commit that makes them. */
  readonly ready: Promise<void>;
  readonly #host: RunnerHost;
  readonly #work: ActivityPool;
  readonly #listeners: ActivityPool;
  /** What runs here, by the activity's id. `look` is called when its row changes. */
  readonly #running = new Map<string, { look(entry: JournalRow): void }>();
  /** Claims that are not on disk yet, by `Transaction.batch`. */
  readonly #claiming = new WeakMap<object, number>();
  /** Begins each of its tokens. Two runtimes may share a process. */
  readonly #name = randomId();
  #listenerCount = 0;
  #self: ProcessIdentity | undefined;
  /** Otherwise logic would inherit the deadline of whichever caller happened to share its commit. */
  readonly #outsideCallers = inThisContext(outsideSpans);

  constructor(host: RunnerHost) {
    const { context } = host;
    this.#host = host;
    const poolOf = (isListener: boolean, concurrency: number) =>
      new ActivityPool(context, {
        concurrency,
        search: () => this.#search(isListener),
        run: (id) => this.#take(id),
        until: [context.closing],
      });
    this.#work = poolOf(false, context.config.actors.concurrency);
    this.#listeners = poolOf(true, LISTENER_CLAIMS);
    this.ready = context.engine.processes.self().then((self) => void (this.#self = self));
  }

  search(): void {
    this.#work.search();
    this.#listeners.search();
  }

  /** Hears of every entry of the journal. */
  notice(entry: JournalRow): void {
    if (!isActivity(entry)) return;
    if (entry.event !== 'renew' && entry.event !== 'report' && entry.from !== 'new')
      this.#running.get(entry.id)?.look(entry);
    const isForgotten = entry.to === OVERDUE && !this.#running.has(entry.id);
    if ((DUE.includes(entry.to) || isForgotten) && entry.from !== entry.to)
      void this.#host.context.underWay.include(this.#offer(entry));
  }

  async #offer(name: ActorName): Promise<void> {
    try {
      const row = await this.#host.context.engine.stored.row(name);
      if (!row || !WORTH_A_LOOK.includes(row.state)) return;
      for (const kind of this.#host.rootKinds()) {
        if (row.group === groupOfWork(false, kind)) this.#work.offer(row.id);
        if (row.group === groupOfWork(true, kind)) this.#listeners.offer(row.id);
      }
    } catch (error) {
      this.#work.recoverFrom(error);
      this.#listeners.recoverFrom(error);
    }
  }

  /** Stores a new activity. Its claim shares the commit, if this process has room. */
  async create(tx: Transaction, { child, place, logic, input }: Birth): Promise<void> {
    if (logic.type === 'chart') return;
    const { leaseMs, tries: mostTries } = this.#host.context.config.actors;
    const { root, parent, path, reportsSnapshots } = place;
    const work = {
      type: logic.type,
      src: child.src,
      path,
      parent: nameOf(parent),
      root,
      reportsSnapshots,
      leaseMs,
      mostTries,
    };
    const made = { id: child.id, input: work, payloads: { data: JSON.stringify(input) } };
    // A missed timer of the parent may be about to leave the state again.
    const isWanted = logic.type !== 'request' && ((await tx.row(parent))?.dueAt ?? Infinity) > tx.now;
    const runner = isWanted && this.#hasRoom(tx, logic) && this.#newOwner();
    const { actor } = await tx.create(
      activityKind,
      made,
      runner ? { type: 'claim', runner } : { type: 'queue' },
    );
    if (logic.type === 'request') return openRequest(tx, actor, logic.request, this.#host.sessions);
    if (!runner) return;
    const start = await this.#prepare(tx, actor, runner, logic);
    const pool = logic.type === 'listener' ? this.#listeners : this.#work;
    if (logic.type === 'promise') this.#claiming.set(tx.batch, (this.#claiming.get(tx.batch) ?? 0) + 1);
    // A later step of this same commit may stop it, and then it never starts.
    tx.afterCommit(
      () => tx.latestRow(actor.row)?.state === actor.row.state && pool.hold(this.#outsideCallers(start)),
    );
  }

  #hasRoom(tx: Transaction, { type }: Logic): boolean {
    if (type === 'listener') return this.#listeners.room > 0 && this.#listenerCount < MOST_LISTENERS;
    return this.#work.room > (this.#claiming.get(tx.batch) ?? 0);
  }

  #newOwner(): Owner | undefined {
    return this.#self && { token: `${this.#name}-${randomId()}`, processes: [this.#self] };
  }

  async #search(isListener: boolean): Promise<string[]> {
    const { engine } = this.#host.context;
    const ids: string[] = [];
    // A call whose runner has died goes to a human, and so should not wait for the next poll.
    if (!isListener) await engine.probeOwners(promptKind);
    await engine.probeOwners(activityKind);
    const reader = await engine.read();
    for (const kind of this.#host.rootKinds()) {
      const filter = {
        kind: activityKind.machine.id,
        group: groupOfWork(isListener, kind),
        states: WORTH_A_LOOK,
      };
      for await (const page of reader.pages(filter)) ids.push(...page.map(({ id }) => id));
    }
    return ids;
  }

  async #take(id: string): Promise<void> {
    await this.ready;
    let running: Promise<void> | undefined;
    await this.#host.execute(async (cascade, tx) => {
      const start = await this.#claim(cascade, tx, id);
      // Before the journal tells of this commit, in which a later command may have sent to it or stopped it.
      if (start) tx.afterCommit(() => void (running = this.#outsideCallers(start)));
    });
    await running;
  }

  async #claim(cascade: Cascade, tx: Transaction, id: string): Promise<Start | undefined> {
    const isDue = async () => {
      const activity = await tx.get(activityKind, id);
      return activity?.snapshot.hasTag('claimable') ? activity : undefined;
    };
    await this.#releaseIfForgotten(tx, id);
    const runner = this.#newOwner();
    const parent = (await isDue())?.snapshot.context.work.parent;
    if (!parent || !runner || this.#host.context.draining.aborted) return undefined;
    // A migration of the parent may stop the activity, or give its logic another name.
    await cascade.upgrade(parent);
    const activity = await isDue();
    const logic = activity && (await this.#logicOf(tx, parent, id));
    if (!activity || !logic || logic.type === 'chart') return undefined;
    if (logic.type === 'request') return this.#advance(tx, activity, runner, logic);
    if (logic.type === 'listener' && this.#listenerCount >= MOST_LISTENERS) return undefined;
    return this.#prepare(tx, (await tx.send(activity, { type: 'claim', runner })).actor, runner, logic);
  }

  /**
   * After a commit whose answer was lost, or a restore, this runtime may hold an activity that it does not run.
   * Its process is alive, so nobody else would ever take that.
   */
  async #releaseIfForgotten(tx: Transaction, id: string): Promise<void> {
    const activity = await tx.get(activityKind, id);
    const token = activity?.row.state === OVERDUE && activity.snapshot.context.runner?.token;
    if (token && token.startsWith(this.#name) && !this.#running.has(id))
      await tx.send(activity, { type: 'release', token });
  }

  /** Nothing, if only a newer version of the machine has it. */
  async #logicOf(tx: Transaction, parent: ActorName, id: string): Promise<Logic | undefined> {
    const [row, chart] = [await tx.row(parent), this.#host.chartOf(parent.kind)];
    if (!row || !chart || row.version > chart.version) return undefined;
    const src = childrenOf(readSaved(row).saved).find((child) => child.id === id)?.src;
    const logic = src === undefined ? undefined : chart.logic.get(src);
    if (logic) return logic;
    const warning = `An activity of ${row.kind} ${row.id} waits, because its machine no longer has the logic "${src}". Put that back, or stop the child.`;
    // Until then, the activity and its parent may have been read on either side of another host's commit.
    tx.afterCommit(() => this.#host.context.engine.warn(new Error(warning)));
    return undefined;
  }

  async #prepare(
    tx: Transaction,
    activity: StoredActivity,
    { token }: Owner,
    { logic, type }: Logic & { type: 'promise' | 'listener' },
  ): Promise<Start> {
    const { root, parent } = activity.snapshot.context.work;
    const data = fromJsonText<ActivityData>(await tx.payload(activity, 'data'));
    const relatives = this.#host.treeOf(root).newRelatives({ isWhole: true });
    await relatives.fetchFor(tx, data, parent);
    const start = async () => {
      const tree = this.#host.treeOf(root);
      tree.keep(relatives);
      const run = new ActivityRun(this.#host, { activity, token, logic, data, tree });
      const { ended, settled } = run;
      void this.#whileRunning(activity.id, run, settled).then(tree.keepUpWith(relatives));
      run.start();
      if (type === 'promise') return this.#host.context.underWay.run(ended);
      this.#listenerCount++;
      void ended.then(() => this.#listenerCount-- === MOST_LISTENERS && this.#listeners.search());
    };
    return type === 'promise' ? () => this.#work.lendingItsSlot(start) : start;
  }

  /** A request is due when its call has been approved, or when the earlier call that it waited for is over. */
  async #advance(
    tx: Transaction,
    activity: StoredActivity,
    runner: Owner,
    { request }: Logic & { type: 'request' },
  ): Promise<Start | undefined> {
    const { follows, work } = activity.snapshot.context;
    const { sessions, context } = this.#host;
    if (!follows)
      return openRequest(tx, activity, request, sessions).then(
        () => () => context.underWay.run(Promise.resolve()),
      );
    const session = sessions(undefined, request, work.root);
    const call = request.type === 'guard' && (await claimCall(tx, session, follows.id, runner));
    if (!call) return undefined;
    const left = new AbortController();
    const look = ({ to }: JournalRow) =>
      (to === 'left' || to === 'stopped') && left.abort(new Error('Its state was left.'));
    const run = () => runCall(session, call, request.fn, left.signal);
    return () => this.#whileRunning(activity.id, { look }, this.#work.lendingItsSlot(run));
  }

  async #whileRunning(
    id: string,
    run: { look(entry: JournalRow): void },
    ended: Promise<void>,
  ): Promise<void> {
    this.#running.set(id, run);
    await ended.finally(() => this.#running.get(id) === run && this.#running.delete(id));
  }
}
