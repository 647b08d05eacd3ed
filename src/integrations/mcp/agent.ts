import type { Attempt, Board, Conch } from '../../index.js';
import { Handraise } from '../../internal.js';
import { TurnTracker } from './turn-tracker.js';

/** Set by whoever starts the server. No tool takes any of it from the model. */
export interface AgentOptions {
  session: string;
  /** The client's process. If that is a connected coding agent, its session takes the place of `session`. */
  clientPid?: number | undefined;
  conch?: string;
  board: Board;
  assignee?: string;
  /** How long one call waits before it gives `pending`. */
  waitMs: number;
  expiresInMs?: number;
  /** The attempt that a dispatcher started this agent for. */
  givenAttempt?: Attempt;
  /** A driver runs the agent, and gives it each answer that comes after its call has returned. */
  isDriven?: boolean;
}

/** The client of one server: who it is, and what it holds. Tokens stay here, out of the model's reach. */
export class Agent {
  readonly hr: Handraise;
  readonly options: AgentOptions;
  readonly conch: Conch;
  readonly turns: TurnTracker;
  /** The client is disconnecting. That aborts its requests, and must not withdraw their prompts. */
  isLeaving = false;
  #attempt: Attempt | undefined;
  #connectedSession: string | undefined;
  #claims: Promise<unknown> = Promise.resolve();

  constructor(hr: Handraise, options: AgentOptions) {
    this.hr = hr;
    this.options = options;
    this.conch = hr.conch(options.conch);
    this.turns = new TurnTracker(this.conch, options.waitMs);
    this.#attempt = options.givenAttempt;
  }

  /** Its latest attempt, which may be over. */
  get attempt(): Attempt | undefined {
    return this.#attempt;
  }

  /** While it works on a task it asks in the task's session, so a prompt that nobody answers blocks the task. */
  get session(): string {
    const attempt = this.#attempt;
    return attempt && !attempt.signal.aborted
      ? attempt.task.session
      : (this.#connectedSession ?? this.options.session);
  }

  /** Before each call, since a client keeps its server from one conversation to the next. Codex names which it is. */
  async joinClientsSession({ threadId }: Record<string, unknown>): Promise<void> {
    const { clientPid } = this.options;
    if (clientPid === undefined) return;
    const conversation = typeof threadId === 'string' ? threadId : undefined;
    this.#connectedSession = (await Handraise.agentSessionsOf(this.hr).runBy(clientPid, conversation))?.name;
  }

  /** One task at a time. Claiming again gives the same one, so a reply that was lost strands nothing. */
  claim(): Promise<Attempt | undefined> {
    const claim = this.#claims.then(() => this.#claimUnlessBusy());
    this.#claims = claim.catch(() => {});
    return claim;
  }

  async #claimUnlessBusy(): Promise<Attempt | undefined> {
    if ((await this.#attempt?.heartbeat())?.status === 'recorded') return this.#attempt;
    const { board, session: worker, assignee, givenAttempt } = this.options;
    // Its dispatcher is about to end it, and a task taken now would fail with it.
    if (givenAttempt) return undefined;
    const claim = await board.claim({ worker, assignee });
    return claim.status === 'claimed' ? (this.#attempt = claim.attempt) : undefined;
  }
}
