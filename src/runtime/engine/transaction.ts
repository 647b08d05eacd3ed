import type { AnyEventObject, AnyStateMachine, EmittedFrom, EventFromLogic, InputFrom } from 'xstate';
import { statePath, vanished } from './actor-codec.js';
import type { ActorKind, Address, StoredActor } from './actor-kind.js';
import { ActorReader, type ReaderContext } from './actor-reader.js';
import type { Link } from './link.js';
import type { Overlay } from './overlay.js';
import { firstStep, nextStep, type Step } from './step.js';

type WithoutTime<E> = E extends unknown ? Omit<E, 'at'> : never;

/** An event as its sender writes it. The engine adds `at`. */
export type Unstamped<M extends AnyStateMachine> = WithoutTime<EventFromLogic<M>> & { type: string };

/** A machine answers the sender of an event by emitting a fact of type `receipt`. */
export type ReceiptOf<M extends AnyStateMachine> = Omit<Extract<EmittedFrom<M>, { type: 'receipt' }>, 'type'>;

/** Texts to keep beside the snapshot, by name. They are stored only if the event changes the actor. */
export type Payloads = Record<string, string | undefined>;

export interface Sent<M extends AnyStateMachine> {
  /** After the event and all that its links led to. */
  actor: StoredActor<M>;
  /** Absent if the machine gave none. */
  receipt: ReceiptOf<M> | undefined;
}

export interface TransactionContext extends ReaderContext {
  links: readonly Link[];
}

/** What a command can do under the write lock, at one moment in time. */
export class Transaction extends ActorReader {
  readonly at: number;
  readonly #overlay: Overlay;
  readonly #context: TransactionContext;

  constructor(overlay: Overlay, context: TransactionContext, at: number) {
    super(overlay, context);
    this.#overlay = overlay;
    this.#context = context;
    this.at = at;
  }

  /** Whatever is created from now on has a higher `createdSeq`. */
  get journalHead(): number {
    return this.#overlay.nextSeq - 1;
  }

  /** Makes an actor and sends it its first event, so that the journal says why it exists. */
  async create<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    { id, input, payloads }: { id: string; input: InputFrom<M>; payloads?: Payloads },
    event: Unstamped<M>,
  ): Promise<Sent<M>> {
    if (await this.#overlay.getActor(kind.machine.id, id))
      throw new Error(`${kind.machine.id} ${id} exists already.`);
    const initial = firstStep(kind.machine, input, this.at);
    return this.#apply({ kind, id, snapshot: initial.snapshot, timers: initial.timers }, event, payloads);
  }

  /** `actor` must be as this transaction last gave it. */
  async send<M extends AnyStateMachine>(
    actor: StoredActor<M>,
    event: Unstamped<M>,
    payloads?: Payloads,
  ): Promise<Sent<M>> {
    // Overdue timers have fired by now, unless one failed. Even then, no event may slip in ahead of it.
    while (actor.timers[0] && actor.timers[0].dueAt < this.at) actor = await this.fireTimer(actor);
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

  /** Fires the actor's soonest timer, as at its due time. */
  async fireTimer<M extends AnyStateMachine>(actor: StoredActor<M>): Promise<StoredActor<M>> {
    const [timer, ...timers] = actor.timers;
    if (!timer) return actor;
    const then = new Transaction(this.#overlay, this.#context, timer.dueAt);
    return (await then.#apply({ ...actor, timers }, timer.event, {}, 'clock')).actor;
  }

  async #apply<M extends AnyStateMachine>(
    before: Omit<Step, 'facts'> & Address<M> & Partial<Pick<StoredActor, 'row'>>,
    unstamped: AnyEventObject,
    payloads: Payloads = {},
    sender?: 'clock',
  ): Promise<Sent<M>> {
    const { kind, id, row: oldRow } = before;
    // The spread comes last, here and on other hot paths: in Node 20, a field after one makes a new hidden class.
    const event = { at: this.at, ...unstamped };
    const step = nextStep(before, event, this.at);
    const createdSeq = oldRow?.createdSeq ?? this.#overlay.nextSeq;
    const actor = this.#context.codec.encode({ kind, id, createdSeq }, step);
    const { row } = actor;

    const changed = row.snapshot !== oldRow?.snapshot || row.timers !== oldRow.timers;
    if (changed) {
      this.#overlay.putActor(row, oldRow);
      for (const [name, text] of Object.entries(payloads)) {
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
        from: statePath(before.snapshot),
        to: row.state,
        by: sender ?? by ?? null,
        detail: JSON.stringify(Object.assign(detail, journalNoteOf(step.facts))),
      });
    }

    const news = step.facts.filter((fact) => fact.type !== 'receipt');
    if (news.length === 0) return { actor, receipt };
    await this.#carry(news, actor);
    return { actor: (await this.get(kind, id)) ?? actor, receipt };
  }

  async #carry(facts: AnyEventObject[], source: StoredActor): Promise<void> {
    for (const fact of facts) {
      for (const link of this.#context.links) {
        await link(fact, source, this)?.catch((error: unknown) => this.skipIfDamaged(error));
      }
    }
  }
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
