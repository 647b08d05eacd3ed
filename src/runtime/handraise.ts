import type { Writable } from 'node:stream';
import { filter as only, type Observable } from 'rxjs';
import type { AnyStateMachine, ContextFrom } from 'xstate';
import * as z from 'zod';
import { durationArgument, parseArgument } from '../base/arguments.js';
import { forwardAcrossCopies } from '../base/copies.js';
import { durationMs, type Duration } from '../base/duration.js';
import { WaitLimit } from '../base/wait-limit.js';
import { isListenersRenewal } from '../machines/listener/machine.js';
import { tick, type TickOptions, type TickResult } from './activities/tick.js';
import type { ActorAdmin } from './actors/actor-admin.js';
import type { ActorSurvey } from './actors/actor-survey.js';
import { ActorSystem } from './actors/actor-system.js';
import { UserMachines, type Actors, type NamedActors } from './actors/actors.js';
import { chartKind } from './actors/charts/chart-kind.js';
import { Snapshots } from './actors/snapshots.js';
import type { ActorVersioning } from './actors/charts/charts.js';
import { AgentSessions } from './agents/agent-sessions.js';
import { Board } from './board/board.js';
import { boardOfGroup, taskKind } from './board/task-kind.js';
import { Conch } from './conch/conch.js';
import { conchNames } from './conch/conch-kind.js';
import { RemoteConch } from './conch/remote-conch.js';
import type { ConsumerHandler } from './consumers/backlog-run.js';
import { startConsumer, type Consumer, type ConsumerFilter } from './consumers/consumer.js';
import type { Context, Ports } from './context.js';
import { Core, nameOf } from './core.js';
import { journalEvents, toEvent, type EventFilter, type JournalEvent } from './engine/events.js';
import { inboxChanges, readInbox, type InboxChange, type InboxItem, type InboxOptions } from './inbox.js';
import { enclosingJobs } from './jobs/enclosing-jobs.js';
import { reporterFor, type JobReporter } from './jobs/job-reporter.js';
import { JobPool, type JobPoolOptions } from './jobs/pool.js';
import { Supervisor } from './jobs/supervisor.js';
import { builtInKindNames, builtInKinds } from './kinds.js';
import type { BackupResult } from './maintenance/backup.js';
import type { DiscardOptions, DiscardReceipt } from './maintenance/discard.js';
import type { ExportResult } from './maintenance/export.js';
import type { ImportResult } from './maintenance/import.js';
import type { PruneOptions, PruneResult } from './maintenance/prune.js';
import type { Bots } from './notify/bots.js';
import type { RecoverResult } from './maintenance/recover.js';
import { readStats, type Stats } from './maintenance/stats.js';
import { startNotifier, type Notifier, type NotifyOptions } from './notify/notifier.js';
import { People, viewPerson, type Person } from './people/people.js';
import { findByToken } from './people/person-kind.js';
import type { Identity } from './prompts/audience.js';
import type { AuditEntry } from './prompts/audit/audit-entry.js';
import type { AuditFilter } from './prompts/audit/audit-filter.js';
import { Grants } from './prompts/grants.js';
import { PersonalPrompts } from './prompts/personal-prompts.js';
import { Prompts } from './prompts/prompts.js';
import { RemoteSession } from './prompts/remote-session.js';
import type { Session } from './prompts/session.js';
import type { Finder } from './search/finder.js';

export interface SessionOptions {
  /** `false` denies at once whatever would ask a human. Rules and grants still apply. */
  interactive?: boolean;
}

export interface CloseOptions {
  /** How long running calls, activities, actions and jobs have to finish. Nothing new begins meanwhile. By default, none. */
  grace?: Duration;
}

const closeOptions = z.strictObject({ grace: durationArgument.optional() });
const sessionOptions = z.strictObject({ interactive: z.boolean().default(true) });

/**
 * The runtime for agents that only speak through this process. What they hold names no process, so their own
 * renewals keep it, a lapsed lease ends it, and the death of this process does neither.
 * @internal
 */
export interface Remote {
  /** How long a detached attempt lasts without a heartbeat. */
  attemptLeaseMs: number;
  session(name: string): RemoteSession;
  conch(name: string): RemoteConch;
}

/** One process's way into a store. Get one from `open`. */
export class Handraise {
  readonly prompts: Prompts;
  readonly grants: Grants;
  readonly people: People;
  readonly snapshots: Snapshots;
  readonly #core: Core;
  readonly #context: Context;
  readonly #supervisor: Supervisor;
  readonly #userMachines: UserMachines;
  #finder: Finder | undefined;

  /** @internal */
  constructor(ports: Ports) {
    this.#core = new Core(ports);
    const { context } = this.#core;
    this.#context = context;
    this.#supervisor = new Supervisor(context);
    const actorSystem = new ActorSystem(context, (name) => this.#core.sessionContext(name, true));
    this.#userMachines = new UserMachines(actorSystem, builtInKindNames);
    this.prompts = new Prompts(context);
    this.grants = new Grants(context);
    this.people = new People(context);
    this.snapshots = new Snapshots(context.engine, builtInKinds);
  }

  static {
    forwardAcrossCopies(this);
  }

  /** @internal For the HTTP and MCP servers. */
  static remoteSideOf(hr: Handraise): Remote {
    return {
      attemptLeaseMs: hr.#context.config.board.terms.leaseMs,
      session: (name) => new RemoteSession(hr.#core.sessionContext(nameOf('session', name), true)),
      conch: (name) => new RemoteConch(hr.#core.conchClient(nameOf('conch', name))),
    };
  }

  /** @internal For the HTTP server: the person or the agent whose token this is. */
  static async holderOfToken(hr: Handraise, token: string): Promise<Person | undefined> {
    const holder = await findByToken(hr.#context.engine.stored, token);
    return holder && viewPerson(holder);
  }

  /** @internal For the HTTP server. */
  static promptsOf(hr: Handraise, person: Identity): PersonalPrompts {
    return new PersonalPrompts(hr.#context, person);
  }

  /** @internal For the terminal and the page. */
  static inboxChangesOf(
    hr: Handraise,
    after?: number,
    onEvent?: (event: JournalEvent) => void,
  ): Observable<InboxChange> {
    const { engine } = hr.#context;
    return inboxChanges(engine, after, onEvent && ((row) => onEvent(toEvent(row, engine))));
  }

  /** @internal For the hooks of connected coding agents, and the commands that show them. */
  static agentSessionsOf(hr: Handraise): AgentSessions {
    return new AgentSessions(hr.#context);
  }

  /** @internal For the command line and the HTTP server. */
  static async actorAdminOf(hr: Handraise): Promise<ActorAdmin> {
    const { ActorAdmin } = await import('./actors/actor-admin.js');
    return new ActorAdmin(hr.#context, (kind) => hr.actors(kind));
  }

  /** @internal For the page's lists and searches. */
  static async finderOf(hr: Handraise): Promise<Finder> {
    const { Finder } = await import('./search/finder.js');
    return (hr.#finder ??= new Finder(hr.#context));
  }

  /** @internal For the chat integration. */
  static async botsOf(hr: Handraise): Promise<Bots> {
    const { Bots } = await import('./notify/bots.js');
    return new Bots(hr.#context);
  }

  /** @internal For the page's navigation, and its screens of actors. */
  static async surveyOf(hr: Handraise): Promise<ActorSurvey> {
    const { ActorSurvey } = await import('./actors/actor-survey.js');
    return new ActorSurvey(hr.#context);
  }

  /** @internal For the servers and the chat integration. */
  static settingsOf(hr: Handraise): Pick<Context, 'config' | 'policy' | 'draining' | 'operator'> {
    return hr.#context;
  }

  /** @internal For the test runtime. */
  static engineOf(hr: Handraise): Context['engine'] {
    return hr.#context.engine;
  }

  /**
   * One agent's side of the conversation.
   * @example
   * const outcome = await hr.session('coder-1').ask({ title: 'Deploy to production?' });
   */
  session(name: string, options: SessionOptions = {}): Session {
    const { interactive } = parseArgument(sessionOptions, options, 'options');
    return this.#core.session(name, interactive);
  }

  /** Conches are independent, and need no setting up. */
  conch(name = 'default'): Conch {
    return new Conch(this.#core.conchClient(nameOf('conch', name)));
  }

  /** Every conch that has been used, by name. */
  async conches(): Promise<Conch[]> {
    return (await conchNames(this.#context.engine)).toSorted().map((name) => this.conch(name));
  }

  /** Boards are independent, and need no setting up. */
  board(name = 'default'): Board {
    return new Board(this.#context, this.#supervisor, nameOf('board', name));
  }

  /** Every board that has a task, by name. */
  async boards(): Promise<Board[]> {
    const names = (await this.#context.engine.groupsOf(taskKind)).map(boardOfGroup);
    return names.toSorted().map((name) => this.board(name));
  }

  /** A new pool, with slots of its own. */
  jobs(options: JobPoolOptions = {}): JobPool {
    return new JobPool(this.#context, this.#supervisor, options);
  }

  /** The innermost job that the caller runs inside, as its function or in one of its processes. */
  currentJob(): JobReporter | undefined {
    const runId = enclosingJobs(this.#context).at(-1);
    return runId === undefined ? undefined : reporterFor(this.#context.engine, runId);
  }

  /**
   * Makes a machine of your own durable. From now on this process fires its actors' timers, and runs what they invoke.
   * @example
   * const light = await hr.actors(lightMachine).get('hall');
   * await light.send({ type: 'toggle' });
   */
  actors<M extends AnyStateMachine>(machine: M, options?: ActorVersioning<ContextFrom<M>>): Actors<M>;
  /** The actors of the machine with that id, for a process that does not have it. */
  actors(machineId: string): NamedActors;
  actors(machine: AnyStateMachine | string, options: ActorVersioning = {}): object {
    const machines = this.#userMachines;
    return typeof machine === 'string' ? machines.named(machine) : machines.actorsOf(machine, options);
  }

  /**
   * Fires what is due, runs the work that waits, and resolves when that is done. With it, a function that is called
   * on a schedule can take the place of a process that stays up.
   * @example
   * const { dueAt } = await hr.tick({ budget: '50s' });
   */
  tick(options: TickOptions = {}): Promise<TickResult> {
    return tick(this.#context, options);
  }

  /**
   * All that waits on a human, oldest first: pending prompts, calls that are unknown or not run, reviews and sticky blocks.
   * @example
   * const hers = await hr.inbox({ for: { by: 'fay', groups: ['finance'] } });
   */
  inbox(options: InboxOptions = {}): Promise<InboxItem[]> {
    return readInbox(this.#context, options);
  }

  /**
   * Sends each new inbox item to the config's `notify` command, or to `handler`, once across all processes.
   * A notifier with a `name` gets each item too, whatever the others do.
   * It keeps the process alive until it is stopped. With neither, it does nothing.
   * @example
   * const notifier = hr.notify({ handler: ({ preview }) => console.log(preview) });
   */
  notify(options: NotifyOptions = {}): Notifier {
    return startNotifier(this.#context, options);
  }

  /**
   * The journal, from every process. A live subscription keeps the process alive, and completes on `close()`.
   * @example
   * hr.events({ kind: 'prompt' }).subscribe(({ id, from, to }) => console.log(id, from, to));
   */
  events(filter: EventFilter = {}): Observable<JournalEvent> {
    return journalEvents(this.#context.engine, filter).pipe(
      only((event) => event.kind !== chartKind.machine.id && !isListenersRenewal(event)),
    );
  }

  /**
   * Who decided what, and what came of it: all that has happened to prompts so far, oldest first.
   * @example
   * for await (const { at, type, title } of hr.audit({ by: 'fay', since: '7d' })) console.log(at, type, title);
   */
  async *audit(filter: AuditFilter = {}): AsyncIterableIterator<AuditEntry> {
    yield* (await import('./prompts/audit/audit.js')).audit(this.#context.engine, filter);
  }

  /**
   * Calls `handler` for each matching event, at least once, from a cursor that is stored under the name. Across all
   * processes, a session's events come one at a time and in order. It keeps the process alive until it is stopped.
   * @example
   * hr.consume('receipts', { kind: 'prompt', entered: 'succeeded' }, ({ id }) => console.log(`Paid: ${id}`));
   */
  consume(name: string, filter: ConsumerFilter, handler: ConsumerHandler): Consumer {
    return startConsumer((session) => this.#core.sessionContext(session, true), name, filter, handler);
  }

  /** The `seq` of the journal's latest entry, or 0. Take it before a read, and `events({ after })` misses nothing since. */
  lastSeq(): Promise<number> {
    return this.#context.engine.journalHead();
  }

  /**
   * Counts by state, the oldest waits and what is overdue. It takes no longer as the store grows.
   * @example
   * const { count, oldestMs } = (await hr.stats()).waiting.inbox;
   */
  stats(): Promise<Stats> {
    return readStats(this.#context);
  }

  /** Writes the whole store, as it is at one moment, to a file or a stream. The stream is left open. */
  async export(to: string | Writable): Promise<ExportResult> {
    return (await import('./maintenance/export.js')).exportStore(this.#context, to);
  }

  /** Fills a store that has never been used from an export, in a file or a stream. It takes all of it, or nothing. */
  async import(from: string | AsyncIterable<Uint8Array | string>): Promise<ImportResult> {
    return (await import('./maintenance/import.js')).importStore(this.#context, from);
  }

  /** Copies the store, as it is at one moment, to a private file. Others go on using it meanwhile. */
  async backup(path: string): Promise<BackupResult> {
    return (await import('./maintenance/backup.js')).backUp(this.#context, path);
  }

  /** Call it first after a restore. Calls that were running or approved at the backup become `unknown`. */
  async recover(): Promise<RecoverResult> {
    return (await import('./maintenance/recover.js')).recover(this.#context);
  }

  /** Removes what has long been finished, unless something depends on it. Without `keepDecisions`, a pruned call can run again. */
  async prune(options: PruneOptions): Promise<PruneResult> {
    return (await import('./maintenance/prune.js')).prune(this.#context, options);
  }

  /** Removes one actor that `doctor` names as damaged, or a consumer that is no longer wanted. */
  async discard(kind: string, id: string, options: DiscardOptions = {}): Promise<DiscardReceipt> {
    return (await import('./maintenance/discard.js')).discard(this.#context, kind, id, options);
  }

  /** Commits what is queued, stops calls and jobs, releases turns and rejects waiters. What awaits a human stays. */
  async close(options: CloseOptions = {}): Promise<void> {
    const { engine, underWay, closing } = this.#context;
    // As a listener of a signal or an event, it is given that.
    const isOptions = typeof options === 'object' && options?.constructor === Object;
    const { grace } = parseArgument(closeOptions, isOptions ? options : {}, 'options');
    const wait = grace === undefined ? 0 : durationMs(grace, 'grace');
    this.#core.drain();
    if (wait > 0) {
      const finish = async () => {
        do await Promise.all([underWay.idle(), this.#supervisor.idle()]);
        while (!underWay.isIdle);
      };
      await WaitLimit.of(engine.clock, { wait, signal: closing }).race(finish);
    }
    return this.#core.close(() => this.#supervisor.waitForJobs());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
