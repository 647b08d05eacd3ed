import { isStoreFault, toError } from '../../../base/error.js';
import { digestOf } from '../../../base/json-text.js';
import { vanished } from '../../engine/actor-codec.js';
import { keyOf } from '../../engine/actor-kind.js';
import type { ActorName, ActorRow } from '../../engine/store.js';
import { MOST_MISSED_TIMERS, type Transaction } from '../../engine/transaction.js';
import type { SessionContext } from '../../prompts/session-context.js';
import type { Chart } from '../charts/charts.js';
import { activityKind, isActivity } from '../invoked/activity-kind.js';
import { senderOfNews, tooNew, UnhandledFailure } from '../steps/machine-step.js';
import type { Birth } from '../steps/outcome.js';
import { packError, unpack, type Packed } from '../steps/packing.js';
import type { Refs } from '../steps/references.js';
import {
  amend,
  nameOf,
  readSaved,
  referenceTo,
  type Change,
  type Message,
  type SavedActor,
} from '../steps/saved-actor.js';
import { isRefusal } from '../steps/tree-step.js';
import {
  behindEvents,
  carriers,
  checkReceiver,
  endingOf,
  journalled,
  leaveMessage,
  mail,
  mustWait,
  snapshotNews,
} from './messages.js';
import { planMessage, planStart, planUpgrade, type Plan, type Planner } from './planning.js';
import { end, stopChild, updateRegistry, type StopLater } from './stopping.js';
import { isErrorTakenAbove, storeStep, type StoredStep } from './store-step.js';
import { putOff, withdrawQuestions } from './stuck.js';

/** How many messages one event may lead to within its commit. The rest wait for the next. */
const MOST_STEPS = 1000;
/** The same for one that has had to wait, so that two actors that answer each other for ever hold nobody up. */
const MOST_STEPS_AFTER_OVERFLOW = 50;

/** What a cascade needs of the process that it runs in. */
export interface CascadeHost {
  chartOf(kind: string): Chart | undefined;
  refsOf(root: ActorName): Refs;
  sessionNamed: (name: string) => SessionContext;
  /** Stores the activity, and claims it if this process has room. */
  startActivity(tx: Transaction, birth: Birth): Promise<void>;
  /** Called for each step that is stored, in order. */
  onStep(step: StoredStep): void;
}

export type SendStatus = 'recorded' | 'duplicate' | 'notFound' | 'ended';

interface Mailbox {
  messages: Message[];
  isStopped: boolean;
}

/**
 * All that one event leads to among users' actors, within one transaction. It goes in XState's order: a message is
 * handled at once, unless its receiver is in the middle of a step, and then right after that.
 */
export class Cascade {
  readonly #tx: Transaction;
  readonly #host: CascadeHost;
  readonly #planner: Planner;
  /** Of the actors that are in the middle of a step, or about to be made. */
  readonly #mailboxes = new Map<string, Mailbox>();
  #stepsLeft = MOST_STEPS;
  /**
   * Present once a stop has had to wait for a step. Guarded calls then begin last, since one that begins before an
   * earlier entry has been stopped would not know of that entry's call.
   */
  #lateStarts: (() => Promise<void>)[] | undefined;

  static async run<T>(
    tx: Transaction,
    host: CascadeHost,
    work: (cascade: Cascade) => Promise<T>,
  ): Promise<T> {
    const cascade = new Cascade(tx, host);
    carriers.set(tx.batch, cascade);
    try {
      const result = await work(cascade);
      for (const start of cascade.#lateStarts ?? []) await start();
      return result;
    } finally {
      carriers.delete(tx.batch);
    }
  }

  private constructor(tx: Transaction, host: CascadeHost) {
    this.#tx = tx;
    this.#host = host;
    this.#planner = { tx, chartOf: (kind) => host.chartOf(kind), refsOf: (root) => host.refsOf(root) };
  }

  /** Makes a root. There must be none with that id. */
  async start(chart: Chart, id: string, input: Packed<{ input?: unknown }>): Promise<void> {
    const root = { kind: chart.kind, id, name: id };
    const plan = await planStart(
      this.#planner,
      root,
      chart,
      (refs) => unpack(structuredClone(input), refs).input,
    );
    const change = { event: 'xstate.init', detail: journalled({ event: { type: '', input: input.input } }) };
    await this.#inTurn(root, () => this.#carryOut(plan, undefined, change));
  }

  /** For an event from outside. If its own step throws, so does this. Without the machine, the event waits on the row. */
  async send(
    to: ActorName,
    sent: Pick<Message, 'event' | 'marks'>,
    { key, by }: { key?: string; by?: string },
  ): Promise<SendStatus> {
    const tx = this.#tx;
    if (!(await tx.row(to))) return 'notFound';
    const message = { id: '', dueAt: tx.at, ...sent };
    const note = key === undefined ? undefined : `key:${digestOf(key)}`;
    if (note && (await tx.payload({ row: to }, note)) !== undefined) return 'duplicate';
    const payloads = note ? { [note]: '' } : undefined;
    const chart = this.#host.chartOf(to.kind);
    if (!chart) {
      await checkReceiver(tx, to);
      if (isActivity(to)) return this.deliver(to, message).then(() => 'recorded');
      const actor = await this.#require(to);
      if (actor.saved.status !== 'active') return 'ended';
      leaveMessage(tx, actor, { ...message, dueAt: behindEvents(actor, tx.at) }, { by, payloads });
      return 'recorded';
    }
    for (let missed = 1; ; missed++) {
      const actor = await this.#require(to);
      const { row, saved, timers } = actor;
      if (row.version > chart.version) throw tooNew(row, chart);
      if (saved.status !== 'active') return 'ended';
      // Overdue timers have fired by now, unless they are in a backlog. Even then, no event may slip in ahead.
      const [first] = timers;
      const at = behindEvents(actor, tx.at);
      if (first && (first.dueAt < at || (first.dueAt === at && first.sentAt !== undefined))) {
        await this.fire(to, missed > MOST_MISSED_TIMERS ? at : first.dueAt);
        continue;
      }
      const plan = await planMessage(this.#planner, actor, chart, { message, at: tx.at, isStored: false });
      const change = { event: message.event.type, by, detail: journalled(message), payloads };
      if (plan) await this.#inTurn(to, () => this.#carryOut(plan, row, change));
      if (!plan?.isUpgrade) return 'recorded';
    }
  }

  /** Handles the actor's soonest timer or message. Gives `false` if that takes a newer machine than this one. */
  async fire(name: ActorName, at: number): Promise<boolean> {
    const actor = await this.#require(name);
    const chart = this.#host.chartOf(name.kind);
    const [message, ...timers] = actor.timers;
    if (!chart || actor.row.version > chart.version) return false;
    if (message?.isOverflow) this.#stepsLeft = Math.min(this.#stepsLeft, MOST_STEPS_AFTER_OVERFLOW);
    if (actor.saved.status !== 'active') await this.afterActions(name);
    else if (message?.to) await this.#sendDelayed({ ...actor, timers }, message, message.to, at);
    else if (message) await this.#inTurn(name, () => this.#handle(actor, chart, message, at, true));
    return true;
  }

  /** Brings the actor up to its machine, and gives whether it was behind. Throws `actor_damaged`. */
  async upgrade(name: ActorName): Promise<boolean> {
    const row = await this.#tx.row(name);
    const chart = this.#host.chartOf(name.kind);
    if (!row || !chart || row.version > chart.version) return false;
    const plan = await planUpgrade(this.#planner, readSaved(row), chart);
    if (plan) await this.#inTurn(name, () => this.#carryOut(plan, row, { event: 'migrate' }));
    return plan !== undefined;
  }

  /**
   * A child's action runs after its commit, and to throw there is how a child machine fails in XState. Gives whether
   * the parent has been told of such an error. A child that is done tells its parent now, if it had held that back.
   */
  async afterActions(name: ActorName, thrown?: { error: unknown }): Promise<boolean> {
    const row = await this.#tx.row(name);
    const actor = row && readSaved(row);
    if (!actor || (actor.saved.status !== 'active' && actor.timers.length === 0)) return false;
    if (thrown && (await this.#fail(actor, thrown.error, this.#tx.at))) return true;
    if (actor.saved.status !== 'done') return false;
    amend(this.#tx, actor, { timers: [] }, { event: 'handraise.finish' });
    await this.#tellParent(actor, this.#tx.at);
    return false;
  }

  async deliver(to: ActorName, message: Message): Promise<void> {
    const mailbox = this.#mailboxes.get(keyOf(to));
    if (mailbox) mailbox.messages.push(message);
    else await this.#inTurn(to, () => this.#receive(to, message));
  }

  /** Does `work` as the actor's step, and then whatever has been sent to the actor meanwhile. */
  async #inTurn(name: ActorName, work: () => Promise<unknown>): Promise<void> {
    const key = keyOf(name);
    const mailbox = this.#mailboxes.get(key) ?? { messages: [], isStopped: false };
    this.#mailboxes.set(key, mailbox);
    await work();
    for (const message of mailbox.messages) if (!mailbox.isStopped) await this.#receive(name, message);
    this.#mailboxes.delete(key);
    if (mailbox.isStopped) await stopChild(this.#tx, nameOf(name), this.#stopLater);
  }

  readonly #stopLater: StopLater = (actor) => {
    const mailbox = this.#mailboxes.get(keyOf(actor));
    if (!mailbox) return false;
    mailbox.isStopped = true;
    this.#lateStarts ??= [];
    return true;
  };

  async #receive(to: ActorName, message: Message): Promise<void> {
    const tx = this.#tx.asAt(message.dueAt);
    const row = await tx.row(to);
    if (!row) return;
    try {
      if (isActivity(row)) return await mail(tx, await tx.decode(activityKind, row), message);
      const actor = readSaved(row);
      const chart = this.#host.chartOf(to.kind);
      if (actor.saved.status !== 'active' || (message.news && !senderOfNews(message, actor.saved))) return;
      if (!chart || row.version > chart.version) leaveMessage(tx, actor, message);
      // Just past now, so that it is not overdue in this same transaction. One that must wait counts too, or an actor
      // with two messages to itself would always have one due.
      else if (this.#stepsLeft-- <= 0)
        leaveMessage(tx, actor, {
          ...message,
          sentAt: tx.at,
          dueAt: Math.max(tx.at, tx.now) + 1,
          isOverflow: true,
        });
      else if (mustWait(message, actor)) leaveMessage(tx, actor, message);
      else if (await this.#handle(actor, chart, message, message.dueAt, false))
        await this.#receive(to, message);
    } catch (error) {
      tx.skipIfDamaged(error);
    }
  }

  /** Gives `true` if the actor had to be brought up to its machine, and has yet to take the message. */
  async #handle(
    actor: SavedActor,
    chart: Chart,
    message: Message,
    at: number,
    isStored: boolean,
  ): Promise<boolean> {
    const { row } = actor;
    const tx = this.#tx.asAt(at);
    const without = () => {
      const fresh = readSaved(row);
      return isStored ? { ...fresh, timers: fresh.timers.slice(1) } : fresh;
    };
    if (message.news && !senderOfNews(message, actor.saved)) {
      amend(
        tx,
        actor,
        { timers: without().timers },
        { event: 'handraise.drop', detail: { waiting: message.event.type } },
      );
      await withdrawQuestions(tx, [message], []);
      return false;
    }
    let plan: Plan | undefined;
    try {
      plan = await planMessage(this.#planner, actor, chart, { message, at, isStored });
    } catch (error) {
      if (isStoreFault(error)) throw error;
      const cause = error instanceof UnhandledFailure ? error.cause : error;
      const isForOnError = error instanceof UnhandledFailure || !isRefusal(error);
      if (!(isForOnError && (await this.#fail(readSaved(row), cause, at))))
        await putOff(tx, without(), message, error, this.#host.sessionNamed);
      return false;
    }
    const by = message.from || message.sentAt !== undefined ? undefined : 'clock';
    if (plan)
      await this.#carryOut(plan, row, { event: message.event.type, by, detail: journalled(message) }, at);
    return plan?.isUpgrade === true;
  }

  async #sendDelayed(
    sender: SavedActor,
    { event, marks, ...timer }: Message,
    to: ActorName,
    at: number,
  ): Promise<void> {
    const tx = this.#tx.asAt(at);
    try {
      await checkReceiver(tx, to);
    } catch (error) {
      if (isStoreFault(error)) throw error;
      return putOff(tx, sender, { event, marks, ...timer }, error, this.#host.sessionNamed);
    }
    amend(
      tx,
      sender,
      { timers: sender.timers },
      { event: 'handraise.send', by: 'clock', detail: { waiting: event.type } },
    );
    await withdrawQuestions(tx, [{ event, ...timer }], []);
    await this.deliver(to, { id: '', dueAt: at, event, marks, from: nameOf(sender.row) });
  }

  /** Stores a step, and then does what it asks for. `dueAt` is when it should have happened, if it is late. */
  async #carryOut(plan: Plan, before: ActorRow | undefined, change: Change, dueAt = plan.at): Promise<void> {
    const { outcome, at, isUpgrade } = plan;
    const tx = this.#tx.asAt(at);
    const { actor, saved, effects } = outcome;
    const { place } = saved;
    const step = await storeStep(this.#planner, plan, before, change, dueAt);
    const { row, hasEnded, holdsEnding } = step;
    this.#host.onStep(step);

    for (const effect of effects) {
      if (effect.type === 'start')
        this.#mailboxes.set(keyOf(effect.birth.child), { messages: [], isStopped: false });
    }
    for (const effect of effects) {
      if (effect.type === 'send') await this.deliver(effect.to, effect.message);
      else if (effect.type === 'stop') await stopChild(tx, effect.child, this.#stopLater);
      else await this.#startChild(tx, effect.birth);
    }

    if (hasEnded && !holdsEnding) await this.#tellParent({ row, saved }, at);
    else if (place?.reportsSnapshots && saved.status === 'active' && !isUpgrade)
      await this.deliver(place.parent, snapshotNews(actor, { version: row.version, saved }, at));
  }

  async #startChild(tx: Transaction, birth: Birth): Promise<void> {
    const start = () => this.#inTurn(birth.child, () => this.#begin(tx, birth));
    const isGuarded = birth.logic.type === 'request' && birth.logic.request.type === 'guard';
    if (isGuarded && this.#lateStarts) this.#lateStarts.push(start);
    else await start();
  }

  async #begin(tx: Transaction, birth: Birth): Promise<void> {
    const { child, place, outcome, failure, input } = birth;
    if (failure) {
      await updateRegistry(tx, place.root, [child.id]);
      return this.deliver(place.parent, endingOf(child, 'error', packError(failure.error), tx.at));
    }
    if (outcome) {
      const change = { event: 'xstate.init', detail: { title: child.src, parent: nameOf(place.parent) } };
      return this.#carryOut({ outcome, at: tx.at, registered: {} }, undefined, change);
    }
    if (place.reportsSnapshots) await this.deliver(place.parent, snapshotNews(child, input, tx.at));
    await this.#host.startActivity(tx, birth);
  }

  /** Ends a child with an error, as XState would, if some `onError` above takes that. Gives whether one does. */
  async #fail(actor: SavedActor, error: unknown, at: number): Promise<boolean> {
    const { place } = actor.saved;
    if (!place || !(await isErrorTakenAbove(this.#planner, place, actor.row))) return false;
    const tx = this.#tx.asAt(at);
    const packed = packError(error);
    const change = { event: 'xstate.error', detail: { reason: toError(error).message.slice(0, 500) } };
    await end(tx, actor, { status: 'error', ...packed }, change, this.#stopLater);
    await updateRegistry(tx, place.root, [actor.row.id]);
    await this.deliver(place.parent, endingOf(referenceTo(actor), 'error', packed, at));
    return true;
  }

  async #tellParent(actor: Pick<SavedActor, 'row' | 'saved'>, at: number): Promise<void> {
    const { saved } = actor;
    if (saved.place) await this.deliver(saved.place.parent, endingOf(referenceTo(actor), 'done', saved, at));
  }

  async #require(name: ActorName): Promise<SavedActor> {
    return readSaved((await this.#tx.row(name)) ?? vanished(name.kind, name.id));
  }
}
