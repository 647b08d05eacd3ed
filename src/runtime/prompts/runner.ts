import { onAbort } from '../../base/abort.js';
import { parseArgument, pidArgument } from '../../base/arguments.js';
import { HandraiseError, toError } from '../../base/error.js';
import { currentScope, runInScope } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { Owner } from '../../machines/owner.js';
import { CUT_OFF, endOfDelay, Lease } from '../engine/lease.js';
import { ifGaveUp } from '../engine/stall.js';
import { reportOf, type CallResult } from './call-result.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import type { SessionContext } from './session-context.js';
import { traceClaim, traceRun } from './spans.js';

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
  readonly #lease: Lease<typeof promptKind.machine>;

  constructor(session: SessionContext, prompt: StoredPrompt, { token, processes }: Owner) {
    this.#pid = processes[0]?.pid ?? 0;
    this.#session = session;
    this.#prompt = prompt;
    this.#token = token;
    this.#lease = new Lease(session, prompt, {
      lengthMs: prompt.snapshot.context.request.leaseMs,
      endOf: (latest) => endOfDelay(latest, 'lease') ?? 0,
      renew: () => this.#renew(),
      onCutOff: () => this.#controller.abort(new Error(CUT_OFF)),
    });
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
    const interrupted = new Promise<unknown>((resolve) =>
      onAbort([signal], () => {
        this.#lease.stop();
        resolve(this.#lease.report({ type: 'interrupt', token: this.#token, reason: CUT_SHORT }));
      }),
    );
    this.#lease.start(this.#prompt);
    traceClaim(this.#prompt);

    let result: CallResult<Value> | undefined;
    const reported = this.#call(fn, input).then((ending) => {
      stopListening();
      this.#lease.stop();
      // A throw after an abort says that the function stopped, not how far it got.
      if (signal.aborted && ending.status === 'failed') {
        return this.#lease.report({ type: 'stopped', token: this.#token, pid: this.#pid, reason: CUT_SHORT });
      }
      result = ending;
      const { event, payloads } = reportOf(ending, this.#token);
      return this.#lease.report(event, payloads);
    });
    const { engine, underWay } = this.#session;
    void underWay.run(Promise.race([reported, interrupted]));
    const untilAborted = WaitLimit.of(engine.clock, {}).orUntil(signals);
    const stored = Promise.race([reported, interrupted]).then(() => result && reported);
    // A caller that has gone does not outwait a stalled store. The report goes on without it.
    await untilAborted.race(() => stored);
    if (untilAborted.isOver) await engine.within(untilAborted, stored).catch(ifGaveUp);
    return result;
  }

  async #call<Input, Value>(fn: GuardedFunction<Input, Value>, input: Input): Promise<CallResult<Value>> {
    const { id } = this.#prompt;
    const { signal } = this.#controller;
    const env = this.#session.inheritedCalls.inside([...currentScope().calls, id]);
    const context: CallContext = { id, signal, env, adopt: (pid) => this.#adopt(pid) };
    try {
      signal.throwIfAborted();
      return {
        status: 'succeeded',
        value: await runInScope({ signals: [signal], calls: [id], call: { id, signal } }, () =>
          traceRun(this.#prompt, () => fn(input, context)),
        ),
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

  async #renew(): Promise<StoredPrompt> {
    const { actor, receipt } = await this.#session.engine.send(this.#prompt, {
      type: 'renew',
      token: this.#token,
    });
    if (receipt?.status === 'stale') this.#controller.abort(new Error('A human has settled this call.'));
    return actor;
  }
}
