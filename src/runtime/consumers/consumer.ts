import type { Subscription } from 'rxjs';
import * as z from 'zod';
import { functionArgument, nameArgument, parseArgument } from '../../base/arguments.js';
import { closedError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import { isListenersRenewal } from '../../machines/listener/machine.js';
import { ActivityPool } from '../activities/activity-pool.js';
import { chartKind } from '../actors/charts/chart-kind.js';
import { statesTagged } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import { eventFilter, journalRows, matcherOf, type EventFilter } from '../engine/events.js';
import { startOf } from '../engine/journal-tail.js';
import type { JournalRow } from '../engine/store.js';
import type { SessionContext } from '../prompts/session-context.js';
import { sessionOfStuck } from '../prompts/stuck-question.js';
import { askIfStuck, BacklogRun, type BacklogHost, type ConsumerHandler } from './backlog-run.js';
import { backlogKind, consumerOfBacklog, isBacklog, isBookkeeping } from './consumer-kinds.js';
import { deal, register } from './dealer.js';

export interface ConsumerFilter extends Omit<EventFilter, 'after' | 'live'> {
  /** Where a consumer with a new name begins: after this `seq`, and by default now. Later it goes by its cursor. */
  after?: number;
}

export interface Consumer extends AsyncDisposable {
  /**
   * Begins no further event here, and resolves when the handlers that run have ended. Inside a handler, it resolves
   * at once. The cursor stays.
   */
  stop(): Promise<void>;
}

const consumerFilter = eventFilter.omit({ live: true });

const OVERDUE = 'running.overdue';
const WORTH_A_LOOK = [...statesTagged(backlogKind.machine, 'claimable'), OVERDUE];
/** Dealing waits its turn in the pool under this name, so that it does not run far ahead of the handlers. */
const DEALING = '';
/** How soon the cursor passes entries that do not match. They are not worth a commit each. */
const PASS_AFTER_MS = 10_000;

/** The consumers that each runtime has started and not stopped. */
const started = new WeakMap<Engine, Set<{ name: string }>>();

/** @internal */
export function startConsumer(
  sessionNamed: (name: string) => SessionContext,
  name: string,
  filter: ConsumerFilter,
  handler: ConsumerHandler,
): Consumer {
  parseArgument(nameArgument, name, 'the consumer name');
  parseArgument(functionArgument, handler, 'the handler');
  const checked = parseArgument(consumerFilter, filter, 'filter');
  const session = sessionNamed(sessionOfStuck('consumers', name));
  if (session.closing.aborted) throw closedError();
  const running = new RunningConsumer(session, name, checked, handler);
  const forget = warnOfNamesake(session.engine, name);
  const stop = () => {
    forget();
    return running.stop();
  };
  return { stop, [Symbol.asyncDispose]: stop };
}

/** It only warns, since a bundler may run the same module twice. Gives the function that frees the name. */
function warnOfNamesake(engine: Engine, name: string): () => void {
  const consumers = started.get(engine) ?? new Set();
  if ([...consumers].some((other) => other.name === name)) {
    const warning = `The consumer "${name}" was started twice in this runtime, and each event goes to only one of the two. If their handlers differ, give each its own name.`;
    engine.warn(new Error(warning));
  }
  const own = { name };
  started.set(engine, consumers.add(own));
  return () => void consumers.delete(own);
}

/** One process's share in a consumer: it tells a pool what may be due, from a search and then from the journal. */
class RunningConsumer {
  readonly #host: BacklogHost;
  readonly #pool: ActivityPool;
  readonly #stopping = new AbortController();
  /** Begins each of its tokens. Two runtimes may share a process. */
  readonly #mark = randomId();
  readonly #held = new Set<string>();
  #registered: Promise<void> | undefined;
  #following: Subscription | undefined;
  #cancelPassing: (() => void) | undefined;
  #dealing: { hasNews: boolean } | undefined;
  readonly #after: number | undefined;

  constructor(
    session: SessionContext,
    name: string,
    filter: z.output<typeof consumerFilter>,
    handler: ConsumerHandler,
  ) {
    const matches = matcherOf(filter, session.engine);
    // A handler that throws at the question about its own throwing would raise one after another.
    const isWanted = (entry: JournalRow) =>
      matches(entry) &&
      !isBookkeeping(entry) &&
      !isListenersRenewal(entry) &&
      entry.kind !== chartKind.machine.id &&
      entry.session !== session.name;
    const until = [this.#stopping.signal, session.draining];
    this.#host = { name, handler, isWanted, session, until };
    this.#after = filter.after;
    this.#pool = new ActivityPool(session, {
      concurrency: session.config.actors.concurrency,
      search: () => this.#search(),
      run: (id) => (id === DEALING ? this.#deal() : this.#take(id)),
      until,
    });
    this.#pool.search();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#following?.unsubscribe();
    this.#cancelPassing?.();
    const finished = this.#pool.finish();
    if (!this.#pool.hasCaller) await finished;
  }

  /** The first call is made within `consume`, so whatever its caller does next comes after the cursor. */
  #register(): Promise<void> {
    const { name, session } = this.#host;
    return (this.#registered ??= session.engine
      .execute((tx) => register(tx, name, startOf(this.#after, tx.journalHead)))
      .catch((error: unknown) => {
        this.#registered = undefined;
        throw error;
      }));
  }

  async #search(): Promise<string[]> {
    const { name: group, session, until } = this.#host;
    const { engine } = session;
    await this.#register();
    // From before the search, so that nothing falls between the two.
    const head = await engine.journalHead();
    if (!until.some(({ aborted }) => aborted) && this.#following?.closed !== false) {
      this.#following = journalRows(engine, head).subscribe({
        next: (entry) => this.#notice(entry),
        error: (error) => this.#pool.recoverFrom(error),
      });
    }
    await engine.probeOwners(backlogKind);
    const ids: string[] = [];
    for await (const page of engine.stored.pages({
      kind: backlogKind.machine.id,
      group,
      states: WORTH_A_LOOK,
    }))
      ids.push(...page.map(({ id }) => id));
    return [...ids, DEALING];
  }

  #notice(entry: JournalRow): void {
    const { name, isWanted, session } = this.#host;
    if (isBacklog(entry)) {
      const isNews = WORTH_A_LOOK.includes(entry.to) && entry.from !== entry.to;
      if (isNews && consumerOfBacklog(entry.id) === name) this.#pool.offer(entry.id);
    } else if (isWanted(entry)) this.#offerDealing();
    else if (!isBookkeeping(entry)) {
      const pass = () => {
        this.#cancelPassing = undefined;
        this.#offerDealing();
      };
      this.#cancelPassing ??= session.engine.clock.after(PASS_AFTER_MS, pass, { background: true });
    }
  }

  #offerDealing(): void {
    if (this.#dealing) this.#dealing.hasNews = true;
    else this.#pool.offer(DEALING);
  }

  async #deal(): Promise<void> {
    if (this.#dealing) return this.#offerDealing();
    const dealing = (this.#dealing = { hasNews: false });
    const hasMore = await deal(this.#host.session.engine, this.#host).finally(
      () => (this.#dealing = undefined),
    );
    if (hasMore || dealing.hasNews) this.#offerDealing();
  }

  async #take(id: string): Promise<void> {
    const { engine, config } = this.#host.session;
    // Most that another process has won are seen to be gone without the lock.
    const seen = await engine.stored.row({ kind: backlogKind.machine.id, id });
    if (!seen || !WORTH_A_LOOK.includes(seen.state)) return;
    const token = `${this.#mark}-${randomId()}`;
    const runner = { token, processes: [await engine.processes.self()] };
    const { leaseMs, tries: triesBeforeAsking } = config.actors;

    const claimed = await engine.execute(async (tx) => {
      let backlog = await tx.get(backlogKind, id);
      if (!backlog || this.#host.until.some(({ aborted }) => aborted)) return undefined;
      // After a commit whose answer was lost, this process may hold what it does not run. Being alive, it would keep it.
      const held = backlog.row.state === OVERDUE && backlog.snapshot.context.runner?.token;
      if (held && held.startsWith(this.#mark) && !this.#held.has(held))
        backlog = (await tx.send(backlog, { type: 'release', token: held, next: 0 })).actor;
      const { actor, receipt } = await tx.send(backlog, {
        type: 'claim',
        runner,
        leaseMs,
        triesBeforeAsking,
      });
      if (receipt) await askIfStuck(tx, this.#host, actor);
      return receipt && actor;
    });
    if (!claimed) return;
    this.#held.add(token);
    const run = new BacklogRun(this.#host, claimed, token);
    await this.#pool.lendingItsSlot(() => run.run()).finally(() => this.#held.delete(token));
  }
}
