import {
  createActor,
  type ActorRef,
  type AnyActorLogic,
  type AnyActorRef,
  type AnyEventObject,
  type Snapshot,
} from 'xstate';
import { onAbort } from '../../../base/abort.js';
import { inThisContext } from '../../../base/async-context.js';
import { coalesce } from '../../../base/coalesce.js';
import { HandraiseError, isStoreFault, toError } from '../../../base/error.js';
import { fromJsonText, toJsonText } from '../../../base/json-text.js';
import { limits } from '../../../base/limits.js';
import { runInScope } from '../../../base/scope.js';
import type { Context } from '../../context.js';
import { CUT_OFF, endOfDelay, Lease } from '../../engine/lease.js';
import type { Transaction } from '../../engine/transaction.js';
import { untilCommitted } from '../../engine/until-committed.js';
import type { Cascade } from '../delivery/cascade.js';
import type { LiveTree } from '../delivery/live-tree.js';
import { checkReceiver, snapshotNews } from '../delivery/messages.js';
import { pack, packError, unpack } from '../steps/packing.js';
import { standFor } from '../steps/references.js';
import { nameOf, type Message } from '../steps/saved-actor.js';
import {
  activityKind,
  referenceToActivity,
  type ActivityData,
  type StoredActivity,
} from './activity-kind.js';

/** How many of a listener's events go into one commit. */
const EVENTS_PER_REPORT = 100;

export interface RunHost {
  context: Context;
  /** Runs a command on users' actors. A closing runtime still takes it. */
  report<T>(work: (cascade: Cascade, tx: Transaction) => Promise<T>): Promise<T>;
  /** Tells the handles in this process of what the activity emits. */
  emit(activity: StoredActivity, event: AnyEventObject): void;
}

export interface Claimed {
  activity: StoredActivity;
  token: string;
  logic: AnyActorLogic;
  data: ActivityData;
  tree: LiveTree;
}

/** An event for the parent, or an observable's new value. */
type Said = Pick<Message, 'event' | 'marks'> | { data: ActivityData };

type Ending = { event: { type: 'succeed' } | { type: 'fail'; reason: string }; data: ActivityData };

/**
 * Holds the claim on one promise, callback or observable. Its logic runs as a real XState actor, under a stand-in
 * for its parent that carries whatever it says to the store, in order.
 */
export class ActivityRun {
  /** Resolves when the logic has ended or been stopped, which frees its slot for whatever its result starts. */
  readonly ended: Promise<void>;
  /** Resolves when the store has heard of that too. */
  readonly settled: Promise<void>;
  readonly #host: RunHost;
  readonly #claimed: Claimed;
  readonly #controller = new AbortController();
  readonly #lease: Lease<typeof activityKind.machine>;
  /** What is not stored yet. */
  readonly #outbox: Said[] = [];
  #actor: ActorRef<Snapshot<unknown>, AnyEventObject> | undefined;
  #handOver: ((event: AnyEventObject) => void) | undefined;
  #ending: Ending | undefined;
  #mailTaken: number;
  #mailReported: number;
  #reports = 0;
  #isFlushing = false;
  #onEnd = () => {};
  #onSettled = () => {};

  constructor(host: RunHost, claimed: Claimed) {
    const { activity } = claimed;
    this.#host = host;
    this.#claimed = claimed;
    this.#mailTaken = this.#mailReported = activity.snapshot.context.mailTaken;
    this.ended = new Promise((resolve) => (this.#onEnd = resolve));
    this.settled = new Promise((resolve) => (this.#onSettled = resolve));
    this.#lease = new Lease(host.context, activity, {
      lengthMs: activity.snapshot.context.work.leaseMs,
      endOf: (latest) => endOfDelay(latest, 'lease') ?? 0,
      renew: () => this.#renew(),
      onCutOff: () => this.#giveBack(new Error(CUT_OFF)),
    });
  }

  start(): void {
    const { activity } = this.#claimed;
    const { closing } = this.#host.context;
    const { signal } = this.#controller;
    if (closing.aborted) return this.#giveBack(closing.reason);
    void this.settled.then(onAbort([closing], (reason) => this.#giveBack(reason)));
    this.#lease.start(activity);
    const run = () => {
      if (!signal.aborted) this.#startLogic();
      return this.ended;
    };
    runInScope({ signals: [signal], call: { id: activity.id, signal } }, run).catch((error: unknown) =>
      this.#fail(error),
    );
  }

  /** Its row has changed: it may have mail, or have been stopped. */
  readonly look: () => void = coalesce(
    async () => {
      if (this.#ending) return;
      const { activity, tree } = this.#claimed;
      const { stored } = this.#host.context.engine;
      const latest = await stored.get(activityKind, activity.id);
      // Mail may come from an actor that the tree has gained since.
      const relatives = tree.newRelatives();
      for (const text of latest?.snapshot.context.mail ?? [])
        await relatives.fetchFor(stored, fromJsonText(text));
      tree.take(relatives);
      if (latest) this.#follow(latest);
      else this.#halt(new Error('Its actor was deleted.'));
    },
    (error) => this.#host.context.engine.warn(error),
  );

  /** A restore of the store may have taken the claim or the activity away, and leaves no entry that says so. */
  async #renew(): Promise<StoredActivity> {
    const { activity, token } = this.#claimed;
    try {
      return this.#follow((await this.#host.context.engine.send(activity, { type: 'renew', token })).actor);
    } catch (error) {
      this.look();
      throw error;
    }
  }

  #follow(latest: StoredActivity): StoredActivity {
    const { token, tree } = this.#claimed;
    const { runner, mail, mailTaken } = latest.snapshot.context;
    if (this.#ending) return latest;
    const isOurs = runner?.token === token;
    const isHeld = isOurs && latest.snapshot.hasTag('owned');
    // What was sent to it before its state was left comes before its cleanup, as in XState.
    for (const text of isOurs ? mail.slice(this.#mailTaken - mailTaken) : []) {
      if (this.#controller.signal.aborted || !this.#handOver) break;
      this.#mailTaken++;
      this.#handOver(unpack(fromJsonText<Message>(text), tree.refs).event);
      if (isHeld) this.#flushSoon();
    }
    if (!isHeld) this.#halt(new Error('Its state was left, or another process has it now.'));
    return latest;
  }

  #startLogic(): void {
    const { activity, logic, data, tree } = this.#claimed;
    const reference = referenceToActivity(activity);
    const { parent: parentName, path } = activity.snapshot.context.work;
    const realParent = tree.refs.to({ name: path.at(-2) ?? parentName.id, ...parentName });
    const sendBack = (event: AnyEventObject) =>
      this.#say(() => pack({ event }, `An event from "${reference.name}": `));
    const system = {
      ...tree.refs.system,
      _relay: (
        _: unknown,
        target: AnyActorRef & { _send(event: AnyEventObject): void },
        event: AnyEventObject,
      ) => {
        if (target.sessionId === actor.sessionId) target._send(event);
        // XState's own word of the end comes this way too, and the store has that from `#end`.
        else if (this.#isLogicActive) sendBack(event);
      },
    };
    const parent: AnyActorRef = { ...realParent, system, send: sendBack };
    const { input } = unpack(data, tree.refs);
    const actor: AnyActorRef & { start(): void } = standFor(
      createActor(logic, { id: reference.name, input, parent }),
      reference,
    );
    this.#actor = actor;
    // Bound, so that `currentCall` works in a listener of `receive` too.
    this.#handOver = inThisContext((event: AnyEventObject) => actor.send(event));
    actor.on('*', (event: AnyEventObject) => this.#host.emit(activity, event));
    actor.subscribe({
      next: (snapshot: Snapshot<unknown> & { context?: unknown }) => {
        if (snapshot.status === 'done')
          this.#end({ event: { type: 'succeed' }, data: this.#packOutput(snapshot.output) });
        if (snapshot.status !== 'active' || snapshot.context === undefined) return;
        const { context } = snapshot;
        this.#say(() => ({ data: pack({ input, context }, `A value of "${reference.name}": `) }));
      },
      error: (error) => this.#fail(error),
    });
    actor.start();
    this.#follow(activity);
  }

  /** The work is done whatever it gave, so what JSON would change is kept as JSON has it, with a warning. */
  #packOutput(output: unknown): ActivityData {
    const { src, root } = this.#claimed.activity.snapshot.context.work;
    try {
      return pack({ output }, 'its ');
    } catch (cause) {
      const { message } = toError(cause);
      const warn = (what: string) =>
        this.#host.context.engine.warn(
          new Error(`The output of "${src}" in ${root.kind} ${what}: ${message}`, { cause }),
        );
      try {
        const kept = fromJsonText(toJsonText(JSON.parse(JSON.stringify(output)), 'its output').text);
        warn('is kept as JSON.stringify gives it');
        return { output: kept };
      } catch {
        warn('could not be kept');
        return { lostOutput: message };
      }
    }
  }

  #say(make: () => Said): void {
    if (this.#controller.signal.aborted || this.#ending) return;
    try {
      if (this.#outbox.length >= limits.messagesPerActor) throw tooFast();
      this.#outbox.push(make());
      this.#flushSoon();
    } catch (error) {
      this.#fail(error);
      this.#stopLogic();
    }
  }

  #fail(error: unknown): void {
    const reason = toError(error).message.slice(0, limits.titleBytes);
    if (this.#controller.signal.aborted) this.#host.context.engine.warn(error);
    else this.#end({ event: { type: 'fail', reason }, data: packError(error) });
  }

  #end(ending: Ending): void {
    if (this.#ending || this.#controller.signal.aborted) return;
    this.#ending = ending;
    this.#lease.stop();
    this.#flushSoon();
    this.#onEnd();
  }

  #flushSoon(): void {
    if (this.#isFlushing) return;
    this.#isFlushing = true;
    // A microtask, so that an answer to mail shares its commit with the word that the mail was taken.
    void this.#host.context.underWay.include(Promise.resolve().then(() => this.#flush()));
  }

  async #flush(): Promise<void> {
    const { activity, token } = this.#claimed;
    const said = this.#outbox.splice(0, EVENTS_PER_REPORT);
    const isLast = this.#outbox.length === 0;
    const ending = isLast ? this.#ending : undefined;
    const mailTaken = isLast ? this.#mailTaken : this.#mailReported;
    const hasNews = said.length > 0 || mailTaken > this.#mailReported;
    const report = { type: 'report', token, number: ++this.#reports, mailTaken } as const;

    const commit = async (cascade: Cascade, tx: Transaction) => {
      let latest = await tx.get(activityKind, activity.id);
      if (latest && hasNews) {
        const data = said.findLast((one) => 'data' in one)?.data;
        const { receipt } = await tx.send(latest, report, { data: data && JSON.stringify(data) });
        if (receipt?.status === 'recorded') await this.#deliver(cascade, tx, said);
        latest = await tx.get(activityKind, activity.id);
      }
      if (latest && ending)
        await tx.send(latest, { token, ...ending.event }, { data: JSON.stringify(ending.data) });
    };
    await untilCommitted(this.#host.context, async () => {
      await this.#host.report(commit).catch((error: unknown) => {
        if (isStoreFault(error)) throw error;
        if (!hasNews && ending?.event.type === 'fail') return this.#host.context.engine.warn(error);
        // What it said cannot be delivered, as to a parent that has too many messages waiting.
        this.#outbox.length = 0;
        this.#mailTaken = mailTaken;
        this.#ending = undefined;
        this.#fail(error);
        this.#stopLogic();
      });
      this.#mailReported = mailTaken;
      this.#isFlushing = false;
      if (this.#outbox.length > 0 || this.#mailTaken > mailTaken || this.#ending !== ending)
        this.#flushSoon();
      else if (ending) this.#onSettled();
    });
  }

  async #deliver(cascade: Cascade, tx: Transaction, said: Said[]): Promise<void> {
    const { activity } = this.#claimed;
    const { parent, reportsSnapshots } = activity.snapshot.context.work;
    await checkReceiver(tx, parent);
    for (const one of said) {
      // An earlier one may have made the parent leave the state.
      if (!(await tx.get(activityKind, activity.id))?.snapshot.hasTag('owned')) return;
      if (!('data' in one))
        await cascade.deliver(parent, { id: '', dueAt: tx.at, from: nameOf(activity.row), ...one });
      else if (reportsSnapshots)
        await cascade.deliver(parent, snapshotNews(referenceToActivity(activity), one.data, tx.at));
    }
  }

  /** Another process may start it again at once, and no try is counted. */
  #giveBack(reason: unknown): void {
    if (this.#controller.signal.aborted) return;
    const hasEnded = this.#ending !== undefined;
    if (!hasEnded) this.#halt(reason);
    // A microtask, so that it follows a report that is about to be made.
    queueMicrotask(() => {
      // All at once, since a closing runtime does not wait for one report after another.
      while (this.#outbox.length > 0) void this.#flush();
      if (!hasEnded) void this.#lease.report({ type: 'release', token: this.#claimed.token });
    });
  }

  #halt(reason: unknown): void {
    if (this.#controller.signal.aborted) return;
    this.#controller.abort(reason);
    this.#lease.stop();
    // A microtask later a closing runtime takes no more commands, so the prompts that the logic has opened stay.
    queueMicrotask(() => this.#stopLogic());
    this.#onEnd();
    this.#onSettled();
  }

  get #isLogicActive(): boolean {
    return this.#actor?.getSnapshot().status === 'active';
  }

  #stopLogic(): void {
    if (this.#isLogicActive) this.#actor?.send({ type: 'xstate.stop' });
  }
}

function tooFast(): HandraiseError {
  return new HandraiseError(
    'limit_exceeded',
    `The limit is ${limits.messagesPerActor.toLocaleString('en')} events that wait to be stored, and this logic sends them faster than that. Send fewer and larger ones.`,
  );
}
