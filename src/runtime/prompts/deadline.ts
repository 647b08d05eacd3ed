import { checkWhenAsked, onAbort } from '../../base/abort.js';
import { formatDuration } from '../../base/format-time.js';
import { currentScope, runInScope } from '../../base/scope.js';
import type { SessionContext } from './session-context.js';

export type DeadlineOutcome<T> = { status: 'finished'; value: T } | { status: 'timedOut' };

/** @internal A limit on a session's time that leaves out what the session spends waiting on a human. */
export class Deadline {
  /** Resolves when the limit has passed. */
  readonly passed: Promise<void>;
  readonly #controller = new AbortController();
  readonly #stops: (() => void)[] = [];

  constructor({ name, ledger, engine: { clock } }: SessionContext, limitMs: number) {
    const activeMs = () => clock.monotonicNow() - ledger.totalMs(name);
    const endsAtActiveMs = activeMs() + limitMs;
    // Less than a timer can measure counts as nothing.
    const hasPassed = () => endsAtActiveMs - activeMs() < 1;
    let cancelTimer = () => {};

    this.passed = new Promise((resolve) => {
      const arm = () => {
        cancelTimer();
        // While a window is open the time left stands still, so sleep through it rather than poll.
        const leftMs = endsAtActiveMs - activeMs();
        cancelTimer = clock.after(leftMs > 0 ? leftMs + ledger.stillCoveredMs(name) : 0, check);
      };
      const check = () => {
        if (!hasPassed()) return arm();
        resolve();
        this.#controller.abort(
          new DOMException(`The deadline of ${formatDuration(limitMs)} passed.`, 'TimeoutError'),
        );
      };
      checkWhenAsked(this.#controller.signal, () => this.#stops.length > 0 && hasPassed() && check());
      this.#stops.push(ledger.watch(name, arm), () => cancelTimer());
      arm();
    });

    const { signals } = currentScope();
    const outer = signals.find(({ aborted }) => aborted);
    if (outer) this.#controller.abort(outer.reason);
    this.#stops.push(onAbort(signals, (reason) => this.#controller.abort(reason)));
  }

  /** Prompts that are opened inside `body` are withdrawn when the limit passes. */
  async run<T>(body: (context: { signal: AbortSignal }) => T | PromiseLike<T>): Promise<T> {
    const { signal } = this.#controller;
    return runInScope({ signals: [signal] }, () => body({ signal }));
  }

  stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }
}

/** @internal */
export async function withDeadline<T>(
  session: SessionContext,
  limitMs: number,
  body: (context: { signal: AbortSignal }) => T | PromiseLike<T>,
): Promise<DeadlineOutcome<T>> {
  const deadline = new Deadline(session, limitMs);
  try {
    return await Promise.race([
      deadline.passed.then(() => ({ status: 'timedOut' as const })),
      deadline.run(body).then((value) => ({ status: 'finished' as const, value })),
    ]);
  } finally {
    deadline.stop();
  }
}
