import { digestOf } from '../../base/json-text.js';
import { randomId } from '../../base/random-id.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { neededHuman } from '../../machines/prompt/decisions.js';
import type { PromptRequest } from '../../machines/prompt/protocol.js';
import { Asking } from './asking.js';
import { followCall, guard, propose, runWhenApproved } from './guard.js';
import type { GuardOutcome, ProposedCall } from './outcomes.js';
import { KeyInUse } from './own-key.js';
import { promptKind } from './prompt-kind.js';
import { viewPrompt, type Prompt } from './prompt-view.js';
import { prepareRequest, type GuardRequest, type PreparedRequest, type RequestKey } from './request.js';
import type { GuardedFunction } from './runner.js';
import type { SessionContext } from './session-context.js';

/** A guarded call that a model made. Its `key` is the framework's name for it. */
export interface ToolRequest extends GuardRequest {
  /** The app's name for the call's effect, such as an order's number. It counts in place of `key`. */
  ownKey?: RequestKey | undefined;
  /** If the call needs a human, its caller does not wait, and `runDeferred` runs it. */
  deferral?: PromptRequest['deferral'];
}

/** Nothing was raised, since a call with the same own key and another input waits or may have run. */
export interface Conflict {
  status: 'conflict';
  earlier: Prompt;
}

/** What the agent frameworks need of a session, beyond its public verbs. */
export class ToolCalls {
  readonly #session: SessionContext;

  constructor(session: SessionContext) {
    this.#session = session;
  }

  propose(request: ToolRequest): Promise<ProposedCall | Conflict> {
    return this.#orConflict(propose(this.#session, this.#prepare(request)));
  }

  guard<Value>(
    request: ToolRequest,
    fn: GuardedFunction<unknown, Value>,
  ): Promise<GuardOutcome<Value> | Conflict> {
    const prepared = this.#prepare(request);
    return this.#orConflict(
      request.deferral ? this.#defer(prepared, fn) : guard(this.#session, prepared, fn),
    );
  }

  /** A deferred call that its caller did not see to its end. */
  async deferred(id: string) {
    const { engine } = this.#session;
    const prompt = await engine.get(promptKind, id);
    if (!prompt) return undefined;
    const { context } = prompt.snapshot;
    const { deferral } = context.request;
    if (!deferral || context.pruned || !neededHuman(context)) return undefined;
    return { ...deferral, prompt: await viewPrompt(engine.stored, prompt) };
  }

  /** Runs a stored call if it is approved, or waits for whoever does. `signal` ends that wait, and `cutShort` the run. */
  async finish(
    id: string,
    fn: GuardedFunction<unknown, unknown>,
    { signal, cutShort }: { signal: AbortSignal; cutShort: AbortSignal },
  ): Promise<GuardOutcome | undefined> {
    const asking = await this.#resume(id, [cutShort]);
    const waitLimit = WaitLimit.of(this.#session.engine.clock, { signal });
    return asking && runWhenApproved(this.#session, asking, fn, waitLimit);
  }

  /** What has become of a stored call so far. It runs nothing. */
  async outcome(id: string): Promise<GuardOutcome | undefined> {
    const asking = await this.#resume(id, []);
    const atOnce = WaitLimit.of(this.#session.engine.clock, { wait: 0 });
    return asking && followCall(this.#session, asking, atOnce, async (approved) => asking.refusal(approved));
  }

  async #resume(id: string, signals: readonly AbortSignal[]): Promise<Asking | undefined> {
    const prompt = await this.#session.engine.get(promptKind, id);
    return prompt && Asking.resume(this.#session, prompt, signals);
  }

  async #defer<Value>(
    request: PreparedRequest,
    fn: GuardedFunction<unknown, Value>,
  ): Promise<GuardOutcome<Value>> {
    const { clock } = this.#session.engine;
    const asking = await Asking.begin(this.#session, request);
    if (!(asking instanceof Asking)) return asking;
    asking.announceInBackground();
    const { snapshot } = await asking.decided(WaitLimit.of(clock, { wait: 0 }));
    // An answer that came at once still has its result reported by `runDeferred`, and must not be told twice.
    const isReplay = asking.joined && (snapshot.hasTag('finished') || snapshot.matches('unknown'));
    const isDeferred = snapshot.context.request.deferral && neededHuman(snapshot.context) && !isReplay;
    if (isDeferred || snapshot.hasTag('undecided'))
      return { id: asking.id, status: 'pending', replayed: asking.joined };
    return runWhenApproved(this.#session, asking, fn, WaitLimit.of(clock, {}).orUntil(asking.signals));
  }

  #prepare({ ownKey, deferral, ...request }: ToolRequest): PreparedRequest {
    const { name, config } = this.#session;
    const hasOwnKey = ownKey !== undefined;
    const keyed = hasOwnKey ? { ...request, key: ownKey } : request;
    const prepared = prepareRequest('guard', name, keyed, config, { anyInput: hasOwnKey });
    const origin = hasOwnKey ? digestOf(JSON.stringify(request.key ?? randomId())) : undefined;
    return { ...prepared, stored: { ...prepared.stored, origin, deferral } };
  }

  async #orConflict<T>(work: Promise<T>): Promise<T | Conflict> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof KeyInUse)) throw error;
      return { status: 'conflict', earlier: await viewPrompt(this.#session.engine.stored, error.earlier) };
    }
  }
}
