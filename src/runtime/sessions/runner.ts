import { HandraiseError, toError } from '../error.js';
import { parseArgument, pidArgument } from '../arguments.js';
import { untilCommitted } from '../until-committed.js';
import { CUT_OFF, endOfDelay, LeaseFence } from '../lease-fence.js';
import { onAbort } from '../on-abort.js';
import type { StoredPrompt } from '../prompts/prompt-kind.js';
import { reportOf, type CallResult, type Report } from './call-result.js';
import { currentScope, runInScope } from '../scope.js';
import type { SessionContext } from './session-context.js';

export const CUT_SHORT = 'An abort cut it short, so it may have done part of its work.';

/** What a guarded function gets besides its input. */
export interface CallContext {
  /** The prompt's id: a ready idempotency key for whatever the function calls. */
  id: string;
  /** Aborts with the request's signal, an enclosing deadline, `close()`, or a long loss of the store's server. */
  signal: AbortSignal;
  /** Add these to a command's environment. Inside it, handraise then refuses to answer prompts. */
  env: Record<string, string>;
  /** Counts a child process as part of the call: while it lives, so does the call, even if this process dies. */
  adopt(pid: number): Promise<void>;
}

export type GuardedFunction<Input, Value> = (
  input: Input,
  context: CallContext,
) => Value | PromiseLike<Value>;

/**
 * Holds the claim on a call: runs its function, renews the lease, and gets the result to the store.
 * @internal
 */
export class Runner {
  readonly #session: SessionContext;
  readonly #prompt: StoredPrompt;
  readonly #token: string;
  readonly #pid: number;
  readonly #controller = new AbortController();
  readonly #fence: LeaseFence;
  #cancelRenewal = () => {};

  constructor(session: SessionContext, prompt: StoredPrompt, { token, pid }: { token: string; pid: number }) {
    this.#pid = pid;
    this.#session = session;
    this.#prompt = prompt;
    this.#token = token;
    this.#fence = new LeaseFence(session.engine, prompt.snapshot.context.request, () =>
      this.#controller.abort(new Error(CUT_OFF)),
    );
  }

  /** Returns when the function ends, or without a result as soon as a signal aborts. It never rejects. */
  async run<Input, Value>(
    fn: GuardedFunction<Input, Value>,
    input: Input,
    signals: readonly AbortSignal[],
  ): Promise<CallResult<Value> | undefined> {
    const { signal } = this.#controller;
    const stopListening = onAbort([...signals, this.#session.closing], (reason) =>
      this.#controller.abort(reason),
    );
    // The report is queued within the abort itself, so that `close()` still flushes it.
    const interrupted = new Promise<void>((resolve) =>
      onAbort([signal], () => {
        this.#stopRenewing();
        resolve(this.#deliver({ event: { type: 'interrupt', token: this.#token, reason: CUT_SHORT } }));
      }),
    );
    this.#renewLater();
    this.#noteLease(this.#prompt);

    let result: CallResult<Value> | undefined;
    const reported = this.#call(fn, input).then((ending) => {
      stopListening();
      this.#stopRenewing();
      // A throw after an abort says that the function stopped, not how far it got.
      if (signal.aborted && ending.status === 'failed') {
        return this.#deliver({
          event: { type: 'stopped', token: this.#token, pid: this.#pid, reason: CUT_SHORT },
        });
      }
      result = ending;
      return this.#deliver(reportOf(ending, this.#token));
    });
    await Promise.race([reported, interrupted]);
    if (result) await reported;
    return result;
  }

  async #call<Input, Value>(fn: GuardedFunction<Input, Value>, input: Input): Promise<CallResult<Value>> {
    const { id } = this.#prompt;
    const { signal } = this.#controller;
    const env = this.#session.environment.inside([...currentScope().calls, id]);
    const context: CallContext = { id, signal, env, adopt: (pid) => this.#adopt(pid) };
    try {
      signal.throwIfAborted();
      return {
        status: 'succeeded',
        value: await runInScope({ signals: [signal], calls: [id] }, () => fn(input, context)),
      };
    } catch (error) {
      return { status: 'failed', error: toError(error) };
    }
  }

  async #adopt(pid: number): Promise<void> {
    const { engine } = this.#session;
    const process = await engine.processes.identify(parseArgument(pidArgument, pid, 'pid'));
    if (!process) return;
    const { receipt } = await engine.send(this.#prompt, { type: 'adopt', token: this.#token, process });
    if (receipt?.status !== 'recorded') {
      throw new HandraiseError(
        'invalid_argument',
        `Cannot adopt process ${pid}: call ${this.#prompt.id} is no longer running. End that process.`,
      );
    }
  }

  #renewLater(): void {
    const { engine } = this.#session;
    const renew = () => {
      this.#renewLater();
      engine.send(this.#prompt, { type: 'renew', token: this.#token }).then(
        ({ actor, receipt }) =>
          receipt?.status === 'stale'
            ? this.#controller.abort(new Error('A human has settled this call.'))
            : this.#noteLease(actor),
        (error: unknown) => engine.warn(error),
      );
    };
    const { leaseMs } = this.#prompt.snapshot.context.request;
    this.#cancelRenewal = engine.clock.after(leaseMs / 3, renew, { background: true });
  }

  #noteLease(prompt: StoredPrompt): void {
    this.#fence.moveTo(endOfDelay(prompt, 'lease') ?? 0);
  }

  #stopRenewing(): void {
    this.#cancelRenewal();
    this.#fence.stop();
  }

  async #deliver({ event, payloads }: Report): Promise<void> {
    await untilCommitted(this.#session, () => this.#session.engine.report(this.#prompt, event, payloads));
  }
}
