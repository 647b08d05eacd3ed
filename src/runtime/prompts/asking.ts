import { anyAborted } from '../../base/abort.js';
import { fromJsonText } from '../../base/json-text.js';
import { randomId } from '../../base/random-id.js';
import { signalsWith } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { ifGaveUp } from '../engine/stall.js';
import type { CallClaim, Claimer } from './call-claims.js';
import { vetoOf } from './judging.js';
import { Mailbox } from './mailbox.js';
import type { AskOutcome, NoGoOutcome, QuestionOutcome } from './outcomes.js';
import type { StoredPrompt } from './prompt-kind.js';
import { isEdited, readEditedInput, readRequestedInput } from './prompt-payloads.js';
import { byAndReason, stateOf } from './prompt-view.js';
import { raise, type Raised } from './raise.js';
import type { PreparedRequest } from './request.js';
import type { SessionContext } from './session-context.js';
import { traceAsk, traceOutcome } from './spans.js';
import { NOT_YET_WITHDRAWN, WITHDRAWN } from './withdrawals.js';

/** The outcome of a request that was withdrawn before it left any mark on the store. Its id finds nothing. */
const neverStored = (): NoGoOutcome => ({
  id: randomId(),
  status: 'cancelled',
  replayed: false,
  reason: WITHDRAWN,
});

/** A request that has a prompt, from its asker's side. */
export class Asking {
  readonly id: string;
  readonly joined: boolean;
  /** The request's own signal, and those that it inherits. Any of them withdraws it. */
  readonly signals: readonly AbortSignal[];
  readonly request: PreparedRequest;
  /** What the `claimer` of `begin` has won. */
  readonly claim: CallClaim | undefined;
  readonly #session: SessionContext;
  readonly #mailbox: Mailbox;
  /** The prompt was decided before this request came, so the decision is an earlier asker's. */
  readonly #isReplay: boolean;
  /** An ask's approval has been handed over, so it is too late to withdraw it. */
  #hasGoneAhead = false;
  #hasSeenEnd = false;

  /** Stores and announces the request. A request that ends before it has a prompt to wait on gives its outcome. */
  static async begin(
    session: SessionContext,
    request: PreparedRequest,
    waitLimit = WaitLimit.of(session.engine.clock, {}),
    claimer?: Claimer,
  ): Promise<Asking | NoGoOutcome> {
    const signals = signalsWith(request.signal);
    const raised = await traceAsk(request, (traced) =>
      raise(session, traced, signals, waitLimit.orUntil(signals), claimer),
    );
    if (!raised) return neverStored();

    const { prompt } = raised;
    if (prompt.snapshot.hasTag('open')) session.withdrawals.tie(prompt.id, signals);
    const { conch } = prompt.snapshot.context.request;
    if (conch) session.conchClient(conch.name).attendPrompt(prompt);
    const asking = new Asking(session, request, raised, signals);
    if (!asking.isWithdrawn) await asking.#mailbox.announce();
    return asking;
  }

  /** For an asker that comes back with the prompt's id, and no longer has the request. */
  static async resume(
    session: SessionContext,
    prompt: StoredPrompt,
    signals: readonly AbortSignal[] = [],
  ): Promise<Asking> {
    const { request: stored } = prompt.snapshot.context;
    const input = await readRequestedInput(session.engine.stored, prompt);
    if (stored.conch) session.conchClient(stored.conch.name).attendPrompt(prompt);
    return new Asking(session, { stored, payloads: { input } }, { prompt, joined: true }, signals);
  }

  private constructor(
    session: SessionContext,
    request: PreparedRequest,
    raised: Raised,
    signals: readonly AbortSignal[],
  ) {
    this.id = raised.prompt.id;
    this.joined = raised.joined;
    this.signals = signals;
    this.#session = session;
    this.request = request;
    this.claim = raised.claim;
    this.#isReplay = raised.joined && !raised.prompt.snapshot.hasTag('undecided');
    this.#mailbox = new Mailbox(session, raised, request);
  }

  get isWithdrawn(): boolean {
    return anyAborted(this.signals);
  }

  announceInBackground(): void {
    this.#mailbox.announceInBackground();
  }

  /** The prompt once it is decided or withdrawn, or as it is when the wait limit is reached. */
  async decided(waitLimit: WaitLimit): Promise<StoredPrompt> {
    return this.afterWaiting(await this.#mailbox.read(waitLimit.orUntil(this.signals)));
  }

  /** Commits a withdrawal that is due, so that `cancelled` is never reported before it is true. */
  async afterWaiting(latest: StoredPrompt): Promise<StoredPrompt> {
    const { withdrawals, engine } = this.#session;
    const withdraw = () =>
      withdrawals.withdraw(this.id, WaitLimit.of(engine.clock, {}).orUntil(this.signals)).catch(ifGaveUp);
    const prompt = (this.isWithdrawn && latest.snapshot.hasTag('open') && (await withdraw())) || latest;
    if (!prompt.snapshot.hasTag('finished')) return prompt;
    this.untie();
    if (!this.#hasSeenEnd) traceOutcome(prompt, engine.clock.now());
    this.#hasSeenEnd = true;
    return prompt;
  }

  untie(): void {
    this.#session.withdrawals.untie(this.id, this.signals);
  }

  /** A fresh copy of the human's edit, or else of the input as it was when the request was made. */
  async inputOf<Input>(prompt: StoredPrompt): Promise<Input> {
    const edit = isEdited(prompt) ? await readEditedInput(this.#session.engine.stored, prompt) : undefined;
    return fromJsonText(edit ?? this.request.payloads.input);
  }

  /** The outcome of an ask. One whose approval cannot be taken says so only once the store does. */
  async approval<Input>(waitLimit: WaitLimit): Promise<AskOutcome<Input>> {
    const prompt = await this.decided(waitLimit);
    const asked = { input: await this.inputOf<Input>(prompt), edited: isEdited(prompt) || undefined };
    if (stateOf(prompt) !== 'approved') return { ...this.refusal(prompt), ...asked };

    const objection = this.#hasGoneAhead ? undefined : this.#objectionTo(prompt, asked);
    if (!objection) {
      this.#hasGoneAhead = true;
      return { status: 'approved', id: this.id, replayed: this.joined, ...asked, ...byAndReason(prompt) };
    }
    // An earlier asker may have acted on the approval, so it stands.
    if (objection.type === 'decline' && this.#isReplay) return { ...neverStored(), ...asked };
    const { engine } = this.#session;
    const sent = await engine
      .within(waitLimit.orUntil(this.signals), engine.send(prompt, objection))
      .catch(ifGaveUp);
    return { ...this.refusal(sent?.actor ?? prompt), ...asked };
  }

  #objectionTo({ snapshot }: StoredPrompt, { input, edited }: { input: unknown; edited: true | undefined }) {
    const veto = edited && vetoOf(this.#session.policy, snapshot.context, input);
    if (veto) return veto;
    return this.isWithdrawn ? ({ type: 'decline', reason: WITHDRAWN } as const) : undefined;
  }

  /** The outcome of a prompt that approves nothing. */
  refusal(prompt: StoredPrompt): NoGoOutcome {
    const state = stateOf(prompt);
    const outcome = { id: this.id, replayed: this.joined };
    if (state === 'denied' || state === 'expired' || state === 'cancelled') {
      return { ...outcome, status: state, ...byAndReason(prompt) };
    }
    // Until a withdrawal commits, an answer can still win.
    return { ...outcome, status: 'pending', ...(this.isWithdrawn && { reason: NOT_YET_WITHDRAWN }) };
  }
}

export async function awaitApproval<Input>(
  asking: Asking | NoGoOutcome,
  request: PreparedRequest,
  waitLimit: WaitLimit,
): Promise<AskOutcome<Input>> {
  if (!(asking instanceof Asking)) return { ...asking, input: fromJsonText(request.payloads.input) };
  return asking.approval(waitLimit);
}

export async function awaitReply(
  asking: Asking | NoGoOutcome,
  waitLimit: WaitLimit,
): Promise<QuestionOutcome> {
  if (!(asking instanceof Asking)) return asking;
  const prompt = await asking.decided(waitLimit);
  const { decision } = prompt.snapshot.context;
  if (decision?.type !== 'reply') return asking.refusal(prompt);
  return {
    id: asking.id,
    status: 'answered',
    replayed: asking.joined,
    answer: decision.text,
    by: decision.by,
  };
}
