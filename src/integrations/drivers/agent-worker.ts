// The command of a job whose worker is a coding agent. It runs outside the agent's sandbox, so it can reach the
// store, and it needs nothing of its dispatcher once it has started.
import { join } from 'node:path';
import type { Attempt, AttemptReceipt, Handraise } from '../../index.js';
import {
  isBinding,
  agentNameOf,
  coalesce,
  commandOf,
  storeOf,
  toError,
  withoutPassword,
  type AgentName,
  type Assignment,
  type Location,
} from '../../internal.js';
import { acpDriver } from './acp.js';
import { AgentProcess } from './agent-process.js';
import { Answers } from './answers.js';
import { driveClaude } from './claude.js';
import { driveCodex } from './codex.js';
import { NeedsHuman, Unusable, UsageLimit, type Conversation, type Driver, type Host } from './driver.js';
import { driveOpencode } from './opencode.js';
import { Permissions } from './permissions.js';
import { Transcript } from './transcript.js';
import { UsageMeter } from './usage-meter.js';

const DRIVERS: Record<AgentName, Driver> = {
  claude: driveClaude,
  codex: driveCodex,
  // In a folder that it does not trust, as every new worktree is, it starts no MCP server and so cannot report.
  gemini: acpDriver(['--acp'], { GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
  opencode: driveOpencode,
};

const STARTING_MS = 180_000;
/** After its report, an agent may end its turn, and only then do some tell their usage. The board allows 30 s. */
const [FINISHING_MS, INTERRUPTING_MS] = [15_000, 5000];
const EXITING_MS = 1000;
/** Far below any agent's timeout for a tool. A later answer comes as a message. */
const TOOL_WAIT = '5s';

/** What an MCP server needs of our variables. Most agents pass on only those that are named. */
const SERVER_VARIABLES = /^(?:HANDRAISE_|PG)/;

const REMINDER =
  'You have not reported on your task. If you are not finished, go on. Then call one of the handraise tools complete_task, request_review, block_task and fail_task.';

interface Setting {
  hr: Handraise;
  attempt: Attempt;
  assignment: Assignment;
  location: Location;
  /** The folder of handraise's own scripts. */
  scripts: string;
  /** Aborts when the job is told to stop. */
  stop: AbortSignal;
}

export class AgentWorker {
  readonly #setting: Setting;
  readonly #name: string;
  readonly #transcript: Transcript;
  readonly #usage: UsageMeter;
  readonly #toTell: string[] = [];
  #process: AgentProcess | undefined;
  #conversation: Conversation | undefined;
  /** The conversation, once the model has responded in it. Before that, it may not have had its message. */
  #heardIn: string | undefined;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#name = agentNameOf(setting.assignment.worker);
    const save = coalesce(
      () => this.#record(),
      (error) => this.#transcript.note(`Its usage could not be recorded. ${toError(error).message}`),
    );
    this.#usage = new UsageMeter(setting.assignment.resume?.costUsd ?? 0, save);
    this.#transcript = new Transcript(
      (text) => process.stdout.write(text),
      () => {
        if (this.#heardIn) return;
        this.#heardIn = this.#conversation?.id;
        save();
      },
    );
  }

  /** Resolves once the agent has ended, and the board knows how. */
  async work(): Promise<void> {
    const { attempt, stop } = this.#setting;
    const fault = await Promise.race([this.#resumeOrBegin(), this.#untilStopped()]).then(
      () => undefined,
      toError,
    );
    await this.#process?.end(EXITING_MS);
    await this.#record({ isLast: true }).catch(() => {});
    if (stop.aborted) return this.#transcript.note(`${this.#name} was stopped.`);
    if (!attempt.signal.aborted) await (fault ? this.#reportFault(fault) : this.#reportForAgent());
  }

  async #resumeOrBegin(): Promise<void> {
    const { resume, briefing } = this.#setting.assignment;
    if (resume) {
      try {
        return await this.#converse(resume.id, resume.message);
      } catch (error) {
        if (this.#heardIn || this.#isOver || error instanceof UsageLimit || error instanceof Unusable)
          throw error;
        this.#transcript.note(`It cannot resume, so it starts from the briefing. ${toError(error).message}`);
        await this.#process?.end(EXITING_MS);
        if (this.#isOver) return;
        this.#usage.forgetEarlierCost();
      }
    }
    try {
      await this.#converse(undefined, briefing);
    } catch (error) {
      // A program that does not even start would fail every task in turn.
      throw this.#process?.hasAnswered || error instanceof UsageLimit
        ? error
        : new Unusable(toError(error).message);
    }
  }

  async #converse(resumed: string | undefined, first: string): Promise<void> {
    const { hr, attempt } = this.#setting;
    const conversation = await this.#open(resumed);
    this.#transcript.note(`${this.#name} ${resumed ? 'resumes' : 'begins'} conversation ${conversation.id}.`);
    const answers = new Answers(hr, attempt.task.session, attempt.task.attempt?.startedAt ?? '');
    let wasReminded = false;
    for (let message = first; ;) {
      this.#transcript.told(message);
      await this.#whileAlive(conversation.takeTurn(message));
      // The report may have come through another process a moment ago, which the signal does not show yet.
      if ((await attempt.heartbeat()).status !== 'recorded') return;
      const answered = await answers.next(({ id }) =>
        this.#transcript.note(`It waits for a human, as prompt ${id}.`),
      );
      if (this.#isOver || (await answers.hasExpired())) return;
      const news = [...this.#toTell.splice(0), ...answered];
      if (news.length === 0 && wasReminded) return;
      wasReminded ||= news.length === 0;
      message = news.length > 0 ? news.join('\n\n') : REMINDER;
    }
  }

  async #open(resumed: string | undefined): Promise<Conversation> {
    const { worker } = this.#setting.assignment;
    const driver = 'agent' in worker ? DRIVERS[worker.agent] : acpDriver();
    const opening = driver(this.#host(), resumed);
    const timer = setTimeout(() => {
      const hint = 'acp' in worker ? ' Check that this command speaks ACP.' : '';
      const words = `It was not ready after ${STARTING_MS / 60_000} minutes.${hint} ${this.#process?.lastOutput}`;
      this.#process?.fail(new Error(words.trim()));
    }, STARTING_MS).unref();
    this.#conversation = await this.#whileAlive(opening).finally(() => clearTimeout(timer));
    return this.#conversation;
  }

  #whileAlive<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, ...(this.#process ? [this.#process.failed] : [])]);
  }

  #host(): Host {
    const { attempt, assignment, location, scripts } = this.#setting;
    const [program = '', ...args] = commandOf(assignment.worker);
    const bin = [process.execPath, join(scripts, 'bin.js')];
    const bindingRules = JSON.stringify(assignment.rules.filter(isBinding));
    const env = { ...process.env, HANDRAISE_DRIVEN: '1', HANDRAISE_BINDING_RULES: bindingRules };
    const cwd = process.cwd();
    const transcript = this.#transcript;
    const forServer = Object.entries(env).filter(([name]) => SERVER_VARIABLES.test(name));
    return {
      cwd,
      args,
      scripts,
      mcp: {
        command: process.execPath,
        args: [...bin.slice(1), 'mcp', '--wait', TOOL_WAIT],
        env: Object.fromEntries(forServer),
      },
      hookFor: (agent) => [
        process.execPath,
        join(scripts, 'agent-hook.cjs'),
        agent,
        location.home,
        withoutPassword(storeOf(location)),
      ],
      start: (words, variables) =>
        (this.#process = new AgentProcess(program, words, { cwd, env: { ...env, PWD: cwd, ...variables } })),
      tellLater: (text) => void this.#toTell.push(text),
      permissions: new Permissions({
        agent: this.#name,
        workspace: cwd,
        session: attempt.task.session,
        location,
        rules: assignment.rules,
        bin,
        over: attempt.signal,
        transcript,
      }),
      transcript,
      usage: this.#usage,
    };
  }

  get #isOver(): boolean {
    return this.#setting.stop.aborted || this.#setting.attempt.signal.aborted;
  }

  /** When a human ends the attempt, the job is told to stop. When the agent does, it has a little longer. */
  #untilStopped(): Promise<void> {
    const { attempt, stop } = this.#setting;
    return new Promise((resolve) => {
      const windDown = () => {
        setTimeout(() => this.#conversation?.interrupt(), FINISHING_MS).unref();
        setTimeout(resolve, FINISHING_MS + INTERRUPTING_MS).unref();
      };
      attempt.signal.addEventListener('abort', windDown);
      stop.addEventListener('abort', () => resolve());
      if (this.#isOver) resolve();
    });
  }

  async #record({ isLast = false } = {}): Promise<void> {
    const conversation = this.#heardIn === undefined ? undefined : { agent: this.#name, id: this.#heardIn };
    // A model that never responded has used nothing, which is not the same as unknown.
    const nothing = isLast && !conversation ? { inputTokens: 0, outputTokens: 0 } : undefined;
    const { total } = this.#usage;
    await this.#setting.attempt.record({
      conversation,
      usage: total.inputTokens ? total : (nothing ?? total),
    });
  }

  async #reportFault(fault: Error): Promise<AttemptReceipt> {
    const { attempt } = this.#setting;
    const reason = `${this.#name}: ${fault.message}`;
    this.#transcript.note(reason);
    if (fault instanceof Unusable) return attempt.cannotWork({ reason });
    if (fault instanceof NeedsHuman) return attempt.block({ reason });
    if (!(fault instanceof UsageLimit)) return attempt.fail({ reason });
    const until = new Date(fault.resetsAt ?? Number.NaN);
    // A time that is absent or absurd leaves the wait to the board.
    return attempt.pause({
      reason: fault.message || reason,
      until: until.getFullYear() < 10_000 ? until : undefined,
    });
  }

  /** As a command's clean exit, but with the agent's last words in place of the end of its transcript. */
  async #reportForAgent(): Promise<void> {
    const { attempt, assignment } = this.#setting;
    const summary = this.#transcript.lastWords;
    if (assignment.onExit === 'review') await attempt.requestReview({ summary });
    else if (assignment.onExit === 'complete') await attempt.complete({ summary });
  }
}
