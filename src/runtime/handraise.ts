import type { Writable } from 'node:stream';
import type { Observable } from 'rxjs';
import type { AnyStateMachine, ContextFrom } from 'xstate';
import * as z from 'zod';
import type { Actors } from './actors/actors.js';
import { Snapshots } from './actors/snapshots.js';
import type { ActorVersioning } from './actors/user-kind.js';
import { UserMachines } from './actors/user-machines.js';
import { nameArgument, parseArgument } from './arguments.js';
import { Board } from './board/board.js';
import type { BoardServices } from './board/board-services.js';
import { boardOfGroup, taskKind } from './board/task-kind.js';
import { builtInKindNames, builtInKinds } from './built-in-kinds.js';
import { Conch } from './conch/conch.js';
import { conchNames } from './conch/conch-kind.js';
import { floorsOf } from './conch/floors.js';
import type { OutsideFloor } from './conch/outside-floor.js';
import type { Config } from './config.js';
import type { DataServices } from './data/data-services.js';
import type { DiscardOptions, DiscardReceipt } from './data/discard.js';
import type { ExportResult } from './data/export.js';
import type { ImportResult } from './data/import.js';
import type { PruneOptions, PruneResult } from './data/prune.js';
import { Engine, type EngineOptions } from './engine/engine.js';
import { closedError } from './error.js';
import { journalEvents, type EventFilter, type JournalEvent } from './events.js';
import { Grants } from './grants/grants.js';
import type { Operator } from './human-only.js';
import { readInbox, type InboxItem, type InboxOptions } from './inbox.js';
import type { Children } from './jobs/children.js';
import { JobEnvironment } from './jobs/job-environment.js';
import { reporterFor, type JobReporter } from './jobs/job-reporter.js';
import type { JobServices } from './jobs/job-services.js';
import { openJobWait } from './jobs/job-waits.js';
import { JobPool, type JobPoolOptions } from './jobs/pool.js';
import { Supervisor } from './jobs/supervisor.js';
import { linksFor } from './links.js';
import type { Messenger } from './notify/messenger.js';
import { startNotifier, type Notifier, type NotifyOptions } from './notify/notifier.js';
import type { NotifyServices } from './notify/delivery.js';
import type { Policy } from './policy/policy.js';
import { Prompts } from './prompts/prompts.js';
import { Remote } from './remote/remote.js';
import { inheritedCalls } from './sessions/call-environment.js';
import { HumanWaitLedger } from './sessions/human-wait-ledger.js';
import { Session } from './sessions/session.js';
import type { SessionServices } from './sessions/session-context.js';
import { Withdrawals } from './sessions/withdrawals.js';

/** @internal Everything that the runtime takes from the world. */
export interface Ports
  extends
    Omit<EngineOptions, 'kinds' | 'links'>,
    Pick<BoardServices, 'workspaces' | 'readPlanFile' | 'ownCommand'> {
  config: Config;
  policy: Policy;
  children: Children;
  messenger: Messenger;
  exportFiles: DataServices['exportFiles'];
  /** The variables that lead a job's command to this home and store. */
  location?: Record<string, string | undefined>;
  env: Record<string, string | undefined>;
  /** By the name of the conch that each is shared with. */
  outsideFloors?: Map<string, OutsideFloor>;
}

export interface SessionOptions {
  /** `false` denies at once whatever would ask a human. Rules and grants still apply. */
  interactive?: boolean;
}

const sessionOptions = z.strictObject({ interactive: z.boolean().default(true) });

/** One process's way into a store. Get one from `open`. */
export class Handraise {
  readonly prompts: Prompts;
  readonly grants: Grants;
  readonly snapshots: Snapshots;
  readonly #engine: Engine;
  readonly #userMachines: UserMachines;
  readonly #services: SessionServices;
  readonly #operator: Operator;
  readonly #jobServices: JobServices;
  readonly #env: Ports['env'];
  readonly #supervisor: Supervisor;
  readonly #boardServices: BoardServices;
  readonly #notifyServices: NotifyServices;
  readonly #dataServices: DataServices;
  readonly #closing = new AbortController();

  /** @internal */
  constructor({
    config,
    policy,
    children,
    messenger,
    exportFiles,
    env,
    outsideFloors,
    workspaces,
    readPlanFile,
    ownCommand,
    ...ports
  }: Ports) {
    const engine = new Engine({
      ...ports,
      kinds: builtInKinds,
      links: linksFor(config),
    });
    const environment = inheritedCalls(ports.store.id, env);
    const operator = {
      name: env.USER || env.USERNAME || 'human',
      isInsideGuardedCommand: environment.ids.length > 0,
    };
    this.prompts = new Prompts(engine, operator);
    this.grants = new Grants(engine, operator);
    this.snapshots = new Snapshots(engine, builtInKinds);
    this.#userMachines = new UserMachines(engine, builtInKindNames);
    this.#engine = engine;
    this.#operator = operator;

    const floorServices = { engine, config, env, storeId: ports.store.id, closing: this.#closing.signal };
    const floor = floorsOf(floorServices, outsideFloors);

    this.#jobServices = {
      engine,
      config,
      children,
      environment: new JobEnvironment(ports.store.id, env, environment, ports.location),
      closing: this.#closing.signal,
    };
    this.#env = env;
    this.#supervisor = new Supervisor(this.#jobServices);
    this.#boardServices = {
      engine,
      config,
      supervisor: this.#supervisor,
      workspaces,
      readPlanFile,
      ownCommand,
      operator,
      env,
      closing: this.#closing.signal,
    };
    this.#notifyServices = { engine, config, messenger, closing: this.#closing.signal };
    this.#dataServices = {
      engine,
      store: ports.store,
      config,
      operator,
      children,
      workspaces,
      exportFiles,
      closing: this.#closing.signal,
    };

    const ledger = new HumanWaitLedger(engine.clock);
    const openHumanWait = (session: string, expiresInMs: number) => {
      const closers = [ledger.openWindow(session, expiresInMs), openJobWait(this.#jobServices, expiresInMs)];
      return () => closers.forEach((close) => close());
    };

    this.#services = {
      engine,
      config,
      policy,
      environment,
      floor,
      ledger,
      openHumanWait,
      withdrawals: new Withdrawals(engine, this.#closing.signal),
      unstored: new Set(),
      closing: this.#closing.signal,
    };
  }

  /** @internal For the HTTP and MCP servers. */
  static remoteSideOf(hr: Handraise): Remote {
    return new Remote(hr.#services);
  }

  /** @internal For the hook, which starts before every tool call and must not read the config twice. */
  static settingsOf(hr: Handraise): Pick<Ports, 'config' | 'policy'> {
    return hr.#services;
  }

  session(name: string, options: SessionOptions = {}): Session {
    return new Session({
      name: parseArgument(nameArgument, name, 'the session name'),
      interactive: parseArgument(sessionOptions, options, 'options').interactive,
      ...this.#services,
    });
  }

  /** Conches are independent, and need no setting up. */
  conch(name = 'default'): Conch {
    return new Conch(
      this.#services.floor(parseArgument(nameArgument, name, 'the conch name')),
      this.#operator,
    );
  }

  /** Every conch that has been used, by name. */
  async conches(): Promise<Conch[]> {
    return (await conchNames(this.#engine)).toSorted().map((name) => this.conch(name));
  }

  /** Boards are independent, and need no setting up. */
  board(name = 'default'): Board {
    return new Board(this.#boardServices, parseArgument(nameArgument, name, 'the board name'));
  }

  /** Every board that has a task, by name. */
  async boards(): Promise<Board[]> {
    const names = (await this.#engine.groupsOf(taskKind)).map(boardOfGroup);
    return names.toSorted().map((name) => this.board(name));
  }

  /** A new pool, with slots of its own. */
  jobs(options: JobPoolOptions = {}): JobPool {
    return new JobPool(this.#jobServices, this.#supervisor, this.#env, options);
  }

  /** The innermost job that the caller runs inside, as its function or in one of its processes. */
  currentJob(): JobReporter | undefined {
    const runId = this.#jobServices.environment.enclosingJobs().at(-1);
    return runId === undefined ? undefined : reporterFor(this.#engine, runId);
  }

  /** Makes a machine of your own durable. From now on this process fires its actors' timers. */
  actors<M extends AnyStateMachine>(machine: M, options: ActorVersioning<ContextFrom<M>> = {}): Actors<M> {
    return this.#userMachines.actorsOf(machine, options);
  }

  /** All that waits on a human, oldest first: pending prompts, unknown calls, reviews and sticky blocks. */
  inbox(options: InboxOptions = {}): Promise<InboxItem[]> {
    return readInbox(this.#engine, options);
  }

  /**
   * Sends each new inbox item to the config's `notify` command, or to `handler`, once across all processes.
   * It keeps the process alive until it is stopped. With neither, it does nothing.
   */
  notify(options: NotifyOptions = {}): Notifier {
    return startNotifier(this.#notifyServices, options);
  }

  /** The journal, from every process. A live subscription keeps the process alive, and completes on `close()`. */
  events(filter: EventFilter = {}): Observable<JournalEvent> {
    return journalEvents(this.#engine, filter);
  }

  /** The `seq` of the journal's latest entry, or 0. Take it before a read, and `events({ after })` misses nothing since. */
  lastSeq(): Promise<number> {
    return this.#engine.journalHead();
  }

  /** Writes the whole store, as it is at one moment, to a file or a stream. The stream is left open. */
  async export(to: string | Writable): Promise<ExportResult> {
    return (await import('./data/export.js')).exportStore(this.#dataServices, to);
  }

  /** Fills a store that has never been used from an export, in a file or a stream. It takes all of it, or nothing. */
  async import(from: string | AsyncIterable<Uint8Array | string>): Promise<ImportResult> {
    return (await import('./data/import.js')).importStore(this.#dataServices, from);
  }

  /** Removes what has long been finished, unless something depends on it. A pruned call's key can run again. */
  async prune(options: PruneOptions): Promise<PruneResult> {
    return (await import('./data/prune.js')).prune(this.#dataServices, options);
  }

  /** Removes one actor that `doctor` names as damaged. */
  async discard(kind: string, id: string, options: DiscardOptions = {}): Promise<DiscardReceipt> {
    return (await import('./data/discard.js')).discard(this.#dataServices, kind, id, options);
  }

  /** Commits what is queued, stops calls and jobs, releases turns and rejects waiters. What awaits a human stays. */
  close(): Promise<void> {
    this.#closing.abort(closedError());
    return this.#engine.close(() => this.#supervisor.seeOut());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
