import { randomId } from '../../base/random-id.js';
import { WaitLimit, type WaitOptions } from '../../base/wait-limit.js';
import type { PromptRequest } from '../../machines/prompt/protocol.js';
import { Asking, awaitApproval, awaitReply } from './asking.js';
import { reportOf, type CallResult, type Report } from './call-result.js';
import { claimCall } from './call-claims.js';
import { followCall } from './guard.js';
import { vetoOf } from './judging.js';
import type { AskOutcome, GuardOutcome, QuestionOutcome } from './outcomes.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import { isEdited } from './prompt-payloads.js';
import { stateOf, type PromptState } from './prompt-view.js';
import { prepareRequest } from './request.js';
import type { SessionContext } from './session-context.js';
import { traceClaim } from './spans.js';
import { WITHDRAWN } from './withdrawals.js';

/** The one run that an approval buys. It is the agent's to make, renew and report. */
interface ClaimedCall {
  id: string;
  status: 'claimed';
  token: string;
  leaseMs: number;
  input: unknown;
  edited?: true;
  by?: string;
}

export type RemoteOutcome = AskOutcome | QuestionOutcome | GuardOutcome | ClaimedCall;

interface CallReceipt {
  status: 'recorded' | 'stale' | 'notFound';
  /** The prompt's state afterwards. */
  state?: PromptState;
}

interface RemoteOptions extends WaitOptions {
  /** Throws if the agent may no longer be told of a claim. The approval then stays as it is. */
  beforeClaim?: () => Promise<void>;
}

/** A session whose agent is elsewhere. A signal here says that the agent has hung up: it withdraws nothing. */
export class RemoteSession {
  readonly #context: SessionContext;

  constructor(context: SessionContext) {
    this.#context = context;
  }

  /** As `ask`, `question` or `guard`, except that a guarded call is claimed for the agent, not run. */
  async request(
    kind: PromptRequest['kind'],
    request: unknown,
    options: RemoteOptions,
  ): Promise<RemoteOutcome> {
    const { name, config, engine } = this.#context;
    const waitLimit = WaitLimit.of(engine.clock, options);
    const asking = await Asking.begin(this.#context, prepareRequest(kind, name, request, config), waitLimit);
    return asking instanceof Asking ? this.#outcome(asking, waitLimit, options) : asking;
  }

  /** Goes on with the request that raised this prompt. */
  async wait(id: string, options: RemoteOptions): Promise<RemoteOutcome | undefined> {
    const waitLimit = WaitLimit.of(this.#context.engine.clock, options);
    const prompt = await this.#context.engine.within(waitLimit, this.#own(id));
    return prompt && this.#outcome(await Asking.resume(this.#context, prompt), waitLimit, options);
  }

  /** Ends a pending prompt, or an approval that has not been claimed. */
  withdraw(id: string): Promise<CallReceipt> {
    return this.#send(id, { event: { type: 'cancel', reason: WITHDRAWN } });
  }

  renew(id: string, token: string): Promise<CallReceipt> {
    return this.#send(id, { event: { type: 'renew', token } });
  }

  report(id: string, token: string, result: CallResult<unknown>): Promise<CallReceipt> {
    return this.#send(id, reportOf(result, token));
  }

  #outcome(
    asking: Asking,
    waitLimit: WaitLimit,
    { signal: hungUp, beforeClaim }: RemoteOptions,
  ): Promise<RemoteOutcome> {
    const { kind } = asking.request.stored;
    if (kind === 'ask') return awaitApproval(asking, asking.request, waitLimit);
    if (kind === 'question') return awaitReply(asking, waitLimit);
    return followCall<unknown, unknown, RemoteOutcome>(this.#context, asking, waitLimit, async (approved) => {
      // A claim that nobody hears of would end as an unknown outcome, for a human to settle.
      await beforeClaim?.();
      return hungUp?.aborted ? asking.refusal(approved) : this.#claim(asking, approved, waitLimit);
    });
  }

  async #claim(
    asking: Asking,
    approved: StoredPrompt,
    waitLimit: WaitLimit,
  ): Promise<ClaimedCall | StoredPrompt> {
    const { engine } = this.#context;
    const input = await asking.inputOf(approved);
    const veto = vetoOf(this.#context.policy, approved.snapshot.context, input);
    if (veto) return (await engine.send(approved, veto)).actor;

    const token = randomId();
    const { actor, receipt } = await claimCall(this.#context, approved, { token, processes: [] }, waitLimit);
    if (receipt?.status !== 'recorded') return actor;
    traceClaim(actor);
    const { request, decision } = actor.snapshot.context;
    const edited = isEdited(actor) || undefined;
    return {
      id: actor.id,
      status: 'claimed',
      token,
      leaseMs: request.leaseMs,
      input,
      edited,
      by: decision?.by,
    };
  }

  async #send(id: string, { event, payloads }: Report): Promise<CallReceipt> {
    const prompt = await this.#own(id);
    if (!prompt) return { status: 'notFound' };
    return this.#context.engine.execute(async (tx) => {
      const before = await tx.get(promptKind, id);
      const { actor, receipt } = await tx.sendTo(prompt, event, payloads);
      // Giving back a second try earns no receipt.
      const isRecorded = receipt?.status === 'recorded' || actor.row.state !== before?.row.state;
      return { status: isRecorded ? 'recorded' : 'stale', state: stateOf(actor) };
    });
  }

  async #own(id: string): Promise<StoredPrompt | undefined> {
    const prompt = await this.#context.engine.get(promptKind, id);
    return prompt?.row.session === this.#context.name ? prompt : undefined;
  }
}
