import { anyAborted, onAbort } from '../../base/abort.js';
import { toError } from '../../base/error.js';
import { runInScope } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { Span } from '../../machines/backlog/spans.js';
import type { Engine } from '../engine/engine.js';
import { toEvent, type JournalEvent } from '../engine/events.js';
import { CUT_OFF, endOfDelay, Lease } from '../engine/lease.js';
import { journalPages } from '../engine/pages.js';
import type { JournalRow } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import { untilCommitted } from '../engine/until-committed.js';
import type { SessionContext } from '../prompts/session-context.js';
import { askWhetherToRetry, shortened } from '../prompts/stuck-question.js';
import { backlogKind, subjectOf, type StoredBacklog } from './consumer-kinds.js';
import type { Subscriber } from './dealer.js';

/** Handlers that take less than this share a commit, so it is about how much work a crash repeats. */
const PROGRESS_EVERY_MS = 100;

/** To throw or reject is to fail the try. `signal` aborts when the runtime closes, or another process has taken over. */
export type ConsumerHandler = (event: JournalEvent, context: { signal: AbortSignal }) => unknown;

/** @internal */
export interface BacklogHost extends Subscriber {
  handler: ConsumerHandler;
  /** The session in which it asks about an event that keeps failing. */
  session: SessionContext;
  /** Once any of these has aborted, no further event is begun. */
  until: readonly AbortSignal[];
}

/** @internal Raises the question, if the chart wants one. */
export async function askIfStuck(
  tx: Transaction,
  { session }: BacklogHost,
  backlog: StoredBacklog,
): Promise<void> {
  const { snapshot, row } = backlog;
  if (!snapshot.can({ type: 'ask', question: '', at: tx.at })) return;
  const { consumer, subject, spans, error = '' } = snapshot.context;
  const event = `event ${spans[0]?.[0]}`;
  const title = `${shortened(`The consumer "${consumer}" is stuck on ${event}, of ${subject}`)}: ${error}`;
  const stuck = { kind: row.kind, id: row.id, state: row.state, event, error };
  const question = await askWhetherToRetry(tx, session, title, stuck);
  if (question) await tx.sendTo(backlog, { type: 'ask', question });
}

/** @internal Holds the claim on one backlog, and hands the events that it had then to the handler. */
export class BacklogRun {
  readonly #host: BacklogHost;
  readonly #claimed: StoredBacklog;
  readonly #token: string;
  readonly #controller = new AbortController();
  readonly #lease: Lease<typeof backlogKind.machine>;
  /** Every event before this `seq` has been handled. */
  #next = 0;

  constructor(host: BacklogHost, claimed: StoredBacklog, token: string) {
    this.#host = host;
    this.#claimed = claimed;
    this.#token = token;
    this.#lease = new Lease(host.session, claimed, {
      lengthMs: claimed.snapshot.context.leaseMs,
      endOf: (latest) => endOfDelay(latest, 'lease') ?? 0,
      renew: () => this.#renew(),
      onCutOff: () => this.#controller.abort(new Error(CUT_OFF)),
    });
  }

  async run(): Promise<void> {
    const { engine, closing } = this.#host.session;
    const stopListening = onAbort([closing], (reason) => this.#controller.abort(reason));
    this.#lease.start(this.#claimed);
    const untilAborted = WaitLimit.of(engine.clock, { signal: this.#controller.signal }).orUntil([closing]);
    // A fault of the store is none of the handler's, and counts as no try.
    const failure = await untilAborted.race(() => this.#handleAll()).catch((fault) => engine.warn(fault));
    stopListening();
    this.#lease.stop();

    const progress = { token: this.#token, next: this.#next };
    await (failure ? this.#fail(failure, progress) : this.#lease.report({ type: 'release', ...progress }));
  }

  async #fail(failure: Error, progress: { token: string; next: number }): Promise<void> {
    const { session } = this.#host;
    const { engine } = session;
    const reason = shortened(failure.message);
    const fail = async (tx: Transaction) => {
      const backlog = await tx.get(backlogKind, this.#claimed.id);
      if (!backlog) return;
      await askIfStuck(tx, this.#host, (await tx.send(backlog, { type: 'fail', reason, ...progress })).actor);
    };
    await untilCommitted(session, () => engine.reportBy(fail));
    const warning = `The consumer "${this.#host.name}" failed on an event, and will try again. ${reason}`;
    engine.warn(new Error(warning, { cause: failure }));
  }

  /** Gives what the handler threw. */
  async #handleAll(): Promise<Error | undefined> {
    const { name, handler, isWanted, session, until } = this.#host;
    const { engine } = session;
    const { signal } = this.#controller;
    const { spans, subject, failures } = this.#claimed.snapshot.context;
    let notedAt = engine.clock.monotonicNow();

    for await (const entry of entriesIn(engine, spans)) {
      if (subjectOf(entry) !== subject || !isWanted(entry)) continue;
      const hasProgress = entry.seq !== spans[0]?.[0];
      this.#next = entry.seq;
      // After a failure, the store must know which event is in hand, in case that is the one that kills the process.
      if (hasProgress && (failures > 0 || engine.clock.monotonicNow() - notedAt >= PROGRESS_EVERY_MS)) {
        await this.#renew();
        notedAt = engine.clock.monotonicNow();
      }
      if (anyAborted([signal, ...until])) return undefined;
      // With the time, since a restored journal uses its numbers again.
      const call = { id: `${name}:${entry.seq}:${entry.at}`, signal };
      try {
        await session.underWay.run(runInScope({ call }, () => handler(toEvent(entry, engine), { signal })));
      } catch (error) {
        return toError(error);
      }
      this.#next = entry.seq + 1;
    }
    this.#next = (spans.at(-1)?.[1] ?? 0) + 1;
    return undefined;
  }

  async #renew(): Promise<StoredBacklog> {
    const renew = { type: 'renew', token: this.#token, next: this.#next } as const;
    const { actor } = await this.#host.session.engine.send(this.#claimed, renew);
    if (actor.snapshot.context.runner?.token !== this.#token)
      this.#controller.abort(new Error('Another process has taken over.'));
    return actor;
  }
}

async function* entriesIn(engine: Engine, spans: readonly Span[]): AsyncGenerator<JournalRow> {
  // In parallel, so that a server gets the reads in one batch.
  const firsts = await Promise.all(spans.map(([first]) => engine.readJournal(first - 1, 1)));
  for (const [index, [first, last]] of spans.entries()) {
    yield* firsts[index]?.filter(({ seq }) => seq === first) ?? [];
    for await (const page of journalPages(engine, first, last)) yield* page;
  }
}
