import type { AnyEventObject, AnyStateMachine, EmittedFrom, EventFromLogic, InputFrom } from 'xstate';
import { hasCode } from '../../base/error.js';
import { statePath, vanished } from './actor-codec.js';
import type { ActorKind, Address, StoredActor } from './actor-kind.js';
import { ActorReader, type ReaderContext } from './actor-reader.js';
import { STATE_CHANGED, type Link } from './link.js';
import type { Overlay } from './overlay.js';
import { firstStep, nextStep, type ActorState, type Step } from './step.js';
import type { ActorName, ActorRow, JournalRow } from './store.js';

/** An actor that ticks each second would otherwise replay a month's absence before any command could run. */
export const MOST_MISSED_TIMERS = 1000;

type WithoutTime<E> = E extends unknown ? Omit<E, 'at'> : never;

/** An event as its sender writes it. The engine adds `at`. */
export type Unstamped<M extends AnyStateMachine> = WithoutTime<EventFromLogic<M>> & { type: string };

/** A machine answers the sender of an event by emitting a fact of type `receipt`. */
type ReceiptOf<M extends AnyStateMachine> = Omit<Extract<EmittedFrom<M>, { type: 'receipt' }>, 'type'>;

/** Texts to keep beside the snapshot, by name. They are stored only if the event changes the actor. */
export type Payloads = Record<string, string | undefined>;

export interface Sent<M extends AnyStateMachine> {
  /** After the event and all that its links led to. */
  actor: StoredActor<M>;
  /** Absent if the machine gave none. */
  receipt: ReceiptOf<M> | undefined;
}

/** An actor before a step. A new one has no row. */
type Before<M extends AnyStateMachine> = ActorState &
  Address<M> &
  Partial<Pick<StoredActor, 'row' | 'watchers'>>;

export interface TransactionContext extends ReaderContext {
  links: readonly Link[];
}

/** What a command can do, at one moment in time and as if no other process were writing. */
export class Transaction extends ActorReader {
  /** When its events happen. While missed timers catch up, that is in the past. */
  readonly at: number;
  /** When the transaction began. */
  readonly now: number;
  readonly #overlay: Overlay;
  readonly #context: TransactionContext;

  constructor(overlay: Overlay, context: TransactionContext, at: number, now = at) {
    super(overlay, context);
    this.#overlay = overlay;
    this.#context = context;
    this.at = at;
    this.now = now;
  }

  /** The same transaction, at another moment. */
  asAt(at: number): Transaction {
    return at === this.at ? this : new Transaction(this.#overlay, this.#context, at, this.now);
  }

  /** The same for all the commands that share a commit. It serves as a key. */
  get batch(): object {
    return this.#overlay;
  }

  /** Keeps what `work` writes only if it returns. */
  attempt<T>(work: () => Promise<T>): Promise<T> {
    return this.#overlay.attempt(work);
  }

  /** `effect` must not throw. It is never called if the command fails, or outside the engine's own transactions. */
  afterCommit(effect: () => void): void {
    this.#overlay.afterCommit(effect);
  }

  override async row(actor: ActorName): Promise<ActorRow | undefined> {
    const changed = this.latestRow(actor);
    if (changed) return changed;
    const stored = await super.row(actor);
    return stored && this.#context.codec.recent.recall(stored);
  }

  /** The row as this commit leaves it, if it has changed it. */
  latestRow(actor: ActorName): ActorRow | undefined {
    return this.#overlay.changedRow(actor);
  }

  /** The actor has a timer that is due. If this process can fire it, it does so in this commit. */
  fireSoon(actor: ActorName): void {
    this.#overlay.posted.push(actor);
  }

  /** Whatever is created from now on has a higher `createdSeq`. */
  get journalHead(): number {
    this.fixNumbers();
    return this.#overlay.nextSeq - 1;
  }

  /** Keeps the journal's numbers, and so each row's `createdSeq` and `changedSeq`, from moving up at the commit. */
  fixNumbers(): void {
    this.#overlay.hasFixedNumbers = true;
  }

  /** What looks like damage may be a row and its payloads from either side of another host's commit. */
  override skipIfDamaged(error: unknown): undefined {
    if (hasCode(error, 'actor_damaged')) this.#overlay.requireLock();
    return super.skipIfDamaged(error);
  }

  /** Tells which actors may have changed since a read that was made without the lock. */
  journalSince(after: number): Promise<JournalRow[]> {
    this.fixNumbers();
    return this.#overlay.journalSince(after);
  }

  /** Makes an actor, in its initial state. There must be none with that id. */
  async start<M extends AnyStateMachine>({ kind, id }: Address<M>, input: unknown): Promise<StoredActor<M>> {
    const step = firstStep(kind.machine, input, this.at);
    return (await this.#record({ kind, id, ...step }, { type: 'xstate.init' }, step)).actor;
  }

  /** Makes an actor and sends it its first event, so that the journal says why it exists. Its id must be new. */
  async create<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    { id, input, payloads }: { id: string; input: InputFrom<M>; payloads?: Payloads },
    event: Unstamped<M>,
  ): Promise<Sent<M>> {
    const initial = firstStep(kind.machine, input, this.at);
    return this.#apply({ kind, id, snapshot: initial.snapshot, timers: initial.timers }, event, payloads);
  }

  /** `actor` must be as this transaction last gave it. */
  async send<M extends AnyStateMachine>(
    actor: StoredActor<M>,
    event: Unstamped<M>,
    payloads?: Payloads,
  ): Promise<Sent<M>> {
    // Overdue timers have fired by now, unless one failed or is in a backlog. Even then, no event may slip in ahead.
    for (let missed = 1; actor.timers[0] && actor.timers[0].dueAt < this.at; missed++)
      actor = await this.fireTimer(actor, missed > MOST_MISSED_TIMERS ? this.at : undefined);
    return this.#apply(actor, event, payloads);
  }

  /** Sends to an actor that is known to exist, as it now is. */
  async sendTo<M extends AnyStateMachine>(
    { kind, id }: Address<M>,
    event: Unstamped<M>,
    payloads?: Payloads,
  ): Promise<Sent<M>> {
    return this.send((await this.get(kind, id)) ?? vanished(kind, id), event, payloads);
  }

  /** Fires the actor's soonest timer, by default as at its due time. */
  async fireTimer<M extends AnyStateMachine>(actor: StoredActor<M>, at?: number): Promise<StoredActor<M>> {
    const [timer, ...timers] = actor.timers;
    if (!timer) return actor;
    const then = this.asAt(at ?? timer.dueAt);
    return (await then.#apply({ ...actor, timers }, timer.event, {}, 'clock')).actor;
  }

  /** Changes who waits on the actor, and nothing that its chart knows of. */
  async setWatchers<M extends AnyStateMachine>(
    actor: StoredActor<M>,
    watchers: readonly ActorName[],
  ): Promise<StoredActor<M>> {
    const { snapshot, timers } = actor;
    const watched = { ...actor, watchers: watchers.length > 0 ? watchers : undefined };
    return (await this.#record(watched, { type: 'watch' }, { snapshot, timers, facts: [] })).actor;
  }

  /**
   * Stores a row that a driver has made, if it differs from `before`, with an entry in the journal either way.
   * Gives the row as it is stored.
   */
  write(
    before: ActorRow | undefined,
    fields: Omit<ActorRow, 'createdSeq' | 'changedSeq'>,
    entry: Pick<JournalRow, 'event' | 'session' | 'by' | 'detail'>,
    payloads: Record<string, string> = {},
  ): ActorRow {
    const { kind, id, state } = fields;
    const seq = this.#overlay.nextSeq;
    const row =
      before && isSame(before, fields)
        ? before
        : Object.assign({}, fields, { createdSeq: before?.createdSeq ?? seq, changedSeq: seq });
    if (row !== before) {
      this.#overlay.noteMade(row);
      this.#overlay.putActor(row, before);
      this.#context.codec.recent.keepIfLarge(row);
    }
    for (const [name, text] of Object.entries(payloads)) this.#overlay.putPayload({ kind, id, name, text });
    this.#overlay.appendToJournal({
      at: this.at,
      kind,
      id,
      from: before?.state ?? state,
      to: state,
      ...entry,
    });
    return row;
  }

  #apply<M extends AnyStateMachine>(
    before: Before<M>,
    unstamped: AnyEventObject,
    payloads?: Payloads,
    sender?: 'clock',
  ): Promise<Sent<M>> {
    // The spread comes last, here and on other hot paths: in Node 20, a field after one makes a new hidden class.
    const event = { at: this.at, ...unstamped };
    return this.#record(before, event, nextStep(before, event, this.at), payloads, sender);
  }

  async #record<M extends AnyStateMachine>(
    before: Before<M>,
    event: AnyEventObject,
    step: Step,
    payloads: Payloads = {},
    sender?: 'clock',
  ): Promise<Sent<M>> {
    const { kind, id, row: oldRow } = before;
    const seq = this.#overlay.nextSeq;
    const { actor, pageTexts } = this.#context.codec.encode(before, step, {
      createdSeq: oldRow?.createdSeq ?? seq,
      changedSeq: oldRow?.changedSeq ?? seq,
    });
    const { row } = actor;
    this.#overlay.noteMade(row);

    const changed = !oldRow || !isSame(oldRow, row);
    if (changed) {
      row.changedSeq = seq;
      this.#overlay.putActor(row, oldRow);
      for (const [name, text] of Object.entries(pageTexts ? { ...payloads, ...pageTexts } : payloads)) {
        if (text !== undefined) this.#overlay.putPayload({ kind: row.kind, id, name, text });
      }
    }

    const receipt = receiptAmong<M>(step.facts);
    if (changed || receipt) {
      const untyped: ActorKind = kind;
      const { by, session, detail } = untyped.annotate(event, step.snapshot, before.snapshot, id);
      this.#overlay.appendToJournal({
        at: this.at,
        kind: row.kind,
        id,
        session: session ?? row.session,
        event: event.type,
        from: oldRow?.state ?? statePath(before.snapshot),
        to: row.state,
        by: sender ?? by ?? null,
        detail: JSON.stringify(Object.assign(detail, journalNoteOf(step.facts))),
      });
    }

    const facts = step.facts.filter((fact) => fact.type !== 'receipt');
    if (actor.watchers && row.state !== oldRow?.state) facts.push(STATE_CHANGED);
    if (facts.length === 0) return { actor, receipt };
    await this.#runLinks(facts, actor);
    return { actor: (await this.get(kind, id)) ?? actor, receipt };
  }

  async #runLinks(facts: AnyEventObject[], source: StoredActor): Promise<void> {
    for (const fact of facts) {
      for (const link of this.#context.links) {
        // Nearly every link passes a fact by, and an `await` for each of those would add up.
        const carrying = link(fact, source, this);
        if (carrying) await carrying.catch((error: unknown) => this.skipIfDamaged(error));
      }
    }
  }
}

/** @internal */
export function isSame(one: ActorRow, other: Pick<ActorRow, 'snapshot' | 'timers' | 'version'>): boolean {
  return one.snapshot === other.snapshot && one.timers === other.timers && one.version === other.version;
}

function receiptAmong<M extends AnyStateMachine>(facts: AnyEventObject[]): ReceiptOf<M> | undefined {
  const fact = facts.find(({ type }) => type === 'receipt');
  if (!fact) return undefined;
  const fields = Object.entries(fact).filter(([name, value]) => name !== 'type' && value !== undefined);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the machine emitted it, so it has the type that the machine declares
  return Object.fromEntries(fields) as ReceiptOf<M>;
}

function journalNoteOf(facts: AnyEventObject[]): { receipt?: unknown; reason?: unknown } {
  const fact = facts.find(({ type }) => type === 'receipt');
  return fact?.reason === undefined
    ? { receipt: fact?.status }
    : { receipt: fact.status, reason: fact.reason };
}
