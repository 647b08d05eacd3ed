import * as z from 'zod';
import type { ConchReceiptStatus } from '../../machines/conch-protocol.js';
import { durationArgument, parseArgument, pidArgument } from '../arguments.js';
import { storedDurationMs, type Duration } from '../duration.js';
import { closedError } from '../error.js';
import { endOfDelay, LeaseFence } from '../lease-fence.js';
import { onAbort } from '../on-abort.js';
import { untilCommitted } from '../until-committed.js';
import type { ConchMessage, StoredConch } from './conch-kind.js';
import type { Floor } from './floor.js';
import { TurnLost, type Turn, type TurnReceipt } from './turn.js';

const markOptions = z.strictObject({ expiresIn: durationArgument.optional() });

/** One acquire of a live turn. It renews the lease and watches for a loss, and keeps no process alive. */
export class LiveTurn implements Turn {
  readonly token: number;
  readonly skipped = false;
  readonly env: Record<string, string>;
  readonly #floor: Floor;
  readonly #speaker: string;
  readonly #controller = new AbortController();
  readonly #stops: (() => void)[];
  readonly #leaseMs: number;
  readonly #fence: LeaseFence;
  #cancelRenewal = () => {};
  #isOver = false;

  constructor(floor: Floor, conch: StoredConch, speaker: string, stopAttending: () => void) {
    const { turn } = conch.snapshot.context;
    this.token = turn?.token ?? 0;
    this.env = floor.environmentInside(this.token);
    this.#floor = floor;
    this.#speaker = speaker;
    const { leaseMs, remoteLeaseMs } = turn?.holder.terms ?? floor.terms;
    this.#leaseMs = Math.min(leaseMs, remoteLeaseMs);
    this.#fence = new LeaseFence(floor.engine, { leaseMs: this.#leaseMs }, () =>
      this.#abandon(new TurnLost('cutOff')),
    );
    this.#stops = [
      // A holder that cannot see the conch can no longer know that the floor is its own.
      floor.engine.watch(floor.address, {
        next: (latest) => this.#observe(latest),
        error: (error) => this.#abandon(error),
      }),
      onAbort([floor.closing], () => this.#abandon(closedError())),
      () => this.#cancelRenewal(),
      () => this.#fence.stop(),
      stopAttending,
    ];
    this.#renewEvery(this.#leaseMs / 3);
    this.#noteLease(conch, floor.engine.clock.now());
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  hold(): Promise<TurnReceipt> {
    return this.#act({ type: 'hold', ...this.#credentials });
  }

  resume(): Promise<TurnReceipt> {
    return this.#act({ type: 'resume', ...this.#credentials });
  }

  async markAwaitingHuman(options: { expiresIn?: Duration } = {}): Promise<TurnReceipt> {
    const { expiresIn = this.#floor.config.conch.awaitingMs } = parseArgument(
      markOptions,
      options,
      'options',
    );
    return this.#act({
      type: 'mark',
      token: this.token,
      expiresInMs: storedDurationMs(expiresIn, 'expiresIn'),
    });
  }

  resolveAwaitingHuman(): Promise<TurnReceipt<'notAwaiting' | 'awaitingHuman'>> {
    return this.#act({ type: 'resolve', token: this.token }, ['notAwaiting', 'awaitingHuman']);
  }

  async adopt(pid: number): Promise<TurnReceipt> {
    const process = await this.#floor.engine.processes.identify(parseArgument(pidArgument, pid, 'pid'));
    return process ? this.#act({ type: 'adopt', process, ...this.#credentials }) : { status: 'stale' };
  }

  async release(): Promise<TurnReceipt> {
    if (this.#isOver) return { status: 'stale' };
    this.#isOver = true;
    const event = { type: 'release', ...this.#credentials } as const;
    try {
      return await this.#act(event);
    } catch (error) {
      void untilCommitted(this.#floor, () => this.#floor.send(event));
      throw error;
    } finally {
      this.#stop();
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
  }

  get #credentials() {
    return { token: this.token, speaker: this.#speaker };
  }

  async #act<Other extends ConchReceiptStatus = never>(
    event: ConchMessage,
    others: Other[] = [],
  ): Promise<TurnReceipt<Other>> {
    const sentAt = this.#floor.engine.clock.now();
    const { actor, receipt } = await this.#floor.send(event);
    this.#observe(actor);
    this.#noteLease(actor, sentAt);
    return {
      status: (['recorded', ...others] as const).find((status) => status === receipt?.status) ?? 'stale',
    };
  }

  #observe({ snapshot }: StoredConch): void {
    const { turn, losses } = snapshot.context;
    if (this.#isOver || turn?.speakers.some(({ token }) => token === this.#speaker)) return;
    this.#isOver = true;
    this.#stop();
    const loss = losses.find(({ token }) => token === this.token);
    this.#controller.abort(
      turn?.token === this.token ? new TurnLost('resumedElsewhere') : TurnLost.from(loss),
    );
  }

  /** While the lease is paused, as for a human, a whole one begins when it goes on. */
  #noteLease(conch: StoredConch, seenAt: number): void {
    this.#fence.moveTo(endOfDelay(conch, 'remoteLease') ?? seenAt + this.#leaseMs);
  }

  #abandon(reason: unknown): void {
    if (this.#isOver) return;
    this.release().catch((error: unknown) => this.#floor.engine.warn(error));
    this.#controller.abort(reason);
  }

  #renewEvery(intervalMs: number): void {
    const { engine } = this.#floor;
    const renew = () => {
      this.#renewEvery(intervalMs);
      this.#act({ type: 'renew', ...this.#credentials }).catch((error: unknown) => engine.warn(error));
    };
    this.#cancelRenewal = engine.clock.after(intervalMs, renew, { background: true });
  }

  #stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }
}
