import * as z from 'zod';
import { onAbort } from '../../base/abort.js';
import { durationArgument, parseArgument, pidArgument } from '../../base/arguments.js';
import { storedDurationMs, type Duration } from '../../base/duration.js';
import { closedError } from '../../base/error.js';
import type { ConchReceiptStatus } from '../../machines/conch/protocol.js';
import { endOfDelay, Lease } from '../engine/lease.js';
import type { ConchClient } from './conch-client.js';
import { conchKind, type ConchMessage, type SentToConch, type StoredConch } from './conch-kind.js';
import { TurnLost, type Turn, type TurnReceipt } from './turn.js';

const markOptions = z.strictObject({ expiresIn: durationArgument.optional() });

/** One acquire of a live turn. It renews the lease and watches for a loss, and does not keep the process alive. */
export class LiveTurn implements Turn {
  readonly token: number;
  readonly skipped = false;
  readonly env: Record<string, string>;
  readonly #client: ConchClient;
  readonly #speaker: string;
  readonly #controller = new AbortController();
  readonly #stops: (() => void)[];
  readonly #lease: Lease<typeof conchKind.machine>;
  #isOver = false;

  constructor(client: ConchClient, conch: StoredConch, speaker: string, stopAttending: () => void) {
    const { turn } = conch.snapshot.context;
    this.token = turn?.token ?? 0;
    this.env = client.environmentInside(this.token);
    this.#client = client;
    this.#speaker = speaker;
    const lengthMs = client.leaseMsOf(conch);
    this.#lease = new Lease(client, conch, {
      lengthMs,
      // While the lease is paused, as for a human, a whole one begins when it goes on.
      endOf: (latest, seenAt) => endOfDelay(latest, 'remoteLease') ?? seenAt + lengthMs,
      renew: async () => (await this.#send({ type: 'renew', ...this.#credentials })).actor,
      onCutOff: () => this.#abandon(new TurnLost('cutOff')),
    });
    this.#stops = [
      // A holder that cannot see the conch can no longer know that the floor is its own.
      client.engine.watch(client.address, {
        next: (latest) => this.#observe(latest),
        error: (error) => this.#abandon(error),
      }),
      onAbort([client.closing], () => this.#abandon(closedError())),
      () => this.#lease.stop(),
      stopAttending,
    ];
    this.#lease.start(conch);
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
    const { expiresIn = this.#client.config.conch.awaitingMs } = parseArgument(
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
    return this.#act({ type: 'resolve', ...this.#credentials }, ['notAwaiting', 'awaitingHuman']);
  }

  async adopt(pid: number): Promise<TurnReceipt> {
    const process = await this.#client.engine.processes.identify(parseArgument(pidArgument, pid, 'pid'));
    return process ? this.#act({ type: 'adopt', process, ...this.#credentials }) : { status: 'stale' };
  }

  async release(): Promise<TurnReceipt> {
    if (this.#isOver) return { status: 'stale' };
    this.#isOver = true;
    const event = { type: 'release', ...this.#credentials } as const;
    try {
      return await this.#act(event);
    } catch (error) {
      void this.#lease.report(event);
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
    const sentAt = this.#client.engine.clock.now();
    const { actor, receipt } = await this.#send(event);
    this.#lease.observe(actor, sentAt);
    return {
      status: (['recorded', ...others] as const).find((status) => status === receipt?.status) ?? 'stale',
    };
  }

  async #send(event: ConchMessage): Promise<SentToConch> {
    const sent = await this.#client.send(event);
    this.#observe(sent.actor);
    return sent;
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

  #abandon(reason: unknown): void {
    if (this.#isOver) return;
    this.release().catch((error: unknown) => this.#client.engine.warn(error));
    this.#controller.abort(reason);
  }

  #stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }
}

/** What a caller that skips the conch gets. It holds nothing, and is told when it would talk over a question. */
export function skippedTurn(client: ConchClient, session: string): Turn {
  const controller = new AbortController();
  const lose = (reason: unknown) => {
    stopWatching();
    controller.abort(reason);
  };
  const stopWatching = client.engine.watch(client.address, {
    next({ snapshot }) {
      const asker = snapshot.hasTag('awaitsHuman') ? snapshot.context.turn?.holder.session : undefined;
      if (asker !== undefined && asker !== session) lose(new TurnLost('humanAwaited'));
    },
    error: lose,
  });
  const stale = async () => ({ status: 'stale' as const });
  return {
    token: 0,
    skipped: true,
    signal: controller.signal,
    env: {},
    hold: stale,
    resume: stale,
    markAwaitingHuman: stale,
    resolveAwaitingHuman: stale,
    adopt: stale,
    async release() {
      stopWatching();
      return stale();
    },
    [Symbol.asyncDispose]: async () => stopWatching(),
  };
}
