import * as z from 'zod';
import {
  byOptions,
  functionArgument,
  nameArgument,
  namedArgument,
  parseArgument,
} from '../../base/arguments.js';
import { requireHuman, type ByOptions } from '../../base/operator.js';
import { randomId } from '../../base/random-id.js';
import { runInScope, signalsWith } from '../../base/scope.js';
import { WaitLimit, waitOptions } from '../../base/wait-limit.js';
import type { conchMachine } from '../../machines/conch/machine.js';
import type { ConchReceiptStatus } from '../../machines/conch/protocol.js';
import { viewOf, type ActorView } from '../engine/handle.js';
import {
  Acquirer,
  thisProcess,
  type AcquireOptions,
  type AcquireOutcome,
  type AcquireRefusal,
} from './acquire.js';
import type { ConchClient } from './conch-client.js';
import type { ConchMessage } from './conch-kind.js';
import { placesBehind, type ConchStatus } from './conch-status.js';
import type { Turn } from './turn.js';

/**
 * `awaitingHuman` means that it was refused, because a human is awaited, and `stale` that the turn which it named
 * is over. Only `recorded` changed anything.
 */
export interface ConchReceipt {
  status: 'recorded' | 'idle' | 'awaitingHuman' | 'notFound' | 'stale';
}

interface BumpOptions extends ByOptions {
  /** The `holder.turn` that was seen. If that turn is over, nothing changes. By default, whichever turn there is. */
  turn?: number | undefined;
}

const acquireOptions = z.lazy(() =>
  waitOptions
    .extend({ skip: z.boolean().optional(), ticket: nameArgument.optional() })
    .refine(({ skip, ticket }) => !skip || ticket === undefined, '`skip` and `ticket` do not go together'),
);
const bumpOptions = byOptions.extend({ turn: z.int().positive().optional() });
const clearOptions = bumpOptions.extend({ force: z.boolean().default(false) });
const sessionArgument = namedArgument('session');

type SessionOrName = { readonly name: string } | string;

/** The right to speak, shared by every process on the store. */
export class Conch {
  readonly name: string;
  readonly #client: ConchClient;

  /** @internal */
  constructor(client: ConchClient) {
    this.name = client.name;
    this.#client = client;
  }

  /** Waits in line for a turn. Inside a turn of this conch, it re-enters that one. */
  async acquire(session: SessionOrName, options: AcquireOptions = {}): Promise<AcquireOutcome> {
    const name = parseArgument(sessionArgument, session, 'session');
    const checked = parseArgument(acquireOptions, options, 'options');
    return new Acquirer(this.#client, thisProcess(this.#client), name, checked).acquire();
  }

  /**
   * Runs `fn` in a turn, and releases it however `fn` ends. Acquires and prompts inside `fn` share the turn.
   * @example
   * await hr.conch().withTurn('coder-1', () => console.log('The build is green.'));
   */
  async withTurn<T>(
    session: SessionOrName,
    fn: (turn: Turn) => T | PromiseLike<T>,
    options: AcquireOptions = {},
  ): Promise<{ status: 'finished'; value: T } | AcquireRefusal> {
    parseArgument(functionArgument, fn, 'fn');
    const acquisition = await this.acquire(session, options);
    if (acquisition.status !== 'acquired') return acquisition;
    const { turn } = acquisition;
    try {
      const turns = turn.skipped ? [] : [this.#client.turnEntry(turn.token)];
      return { status: 'finished', value: await runInScope({ turns }, () => fn(turn)) };
    } finally {
      // A release that fails is tried again, and must not hide what `fn` gave.
      const { engine } = this.#client;
      const untilAborted = WaitLimit.of(engine.clock, {}).orUntil(signalsWith(options.signal));
      const released = turn.release().catch((error: unknown) => engine.warn(error));
      await engine.within(untilAborted, released).catch((error: unknown) => engine.warn(error));
    }
  }

  /**
   * Takes a place in line without waiting. When its turn comes, the journal has an event whose `granted` is
   * the ticket, and any process of the session may claim it with `acquire(session, { ticket })`.
   */
  async enqueue(session: SessionOrName): Promise<{ ticket: string; position: number }> {
    const ticket = randomId();
    const place = {
      ticket,
      kind: 'ticket',
      session: parseArgument(sessionArgument, session, 'session'),
      terms: this.#client.terms,
    } as const;
    const { actor } = await this.#client.send({ type: 'enqueue', place });
    const line = placesBehind(this.#client.holderOf(actor), actor);
    return { ticket, position: line.findLastIndex((waiter) => waiter.ticket === ticket) + 1 };
  }

  /** Gives up a ticket's place, or its unclaimed grant. */
  async leave(ticket: string): Promise<{ status: 'recorded' | 'notFound' }> {
    return this.#command({ type: 'returnTicket', ticket: parseArgument(nameArgument, ticket, 'ticket') }, [
      'recorded',
    ]);
  }

  async status(): Promise<ConchStatus> {
    return this.#client.statusOf(await this.#client.read());
  }

  /** The conch as an XState actor, to look at. */
  async actor(): Promise<ActorView<typeof conchMachine>> {
    const { engine, address } = this.#client;
    const conch =
      (await this.#client.read()) ??
      (await engine.execute(
        async (tx) => (await tx.get(address.kind, address.id)) ?? tx.start(address, undefined),
      ));
    return viewOf(engine, conch);
  }

  async isAwaitingHuman(): Promise<boolean> {
    return this.#client.holderOf(await this.#client.readTurn())?.state === 'awaitingHuman';
  }

  /** Moves a waiter, named by its ticket or its session, to the front. The holder keeps its turn. */
  async give(waiter: string, options: ByOptions = {}): Promise<ConchReceipt> {
    const by = this.#client.operator.nameWith(parseArgument(byOptions, options, 'options').by);
    return this.#command({ type: 'give', by, waiter: parseArgument(nameArgument, waiter, 'waiter') }, [
      'recorded',
    ]);
  }

  /** Ends the holder's turn, unless a human is awaited. */
  async bump(options: BumpOptions = {}): Promise<ConchReceipt> {
    const { by: given, turn } = parseArgument(bumpOptions, options, 'options');
    const by = this.#client.operator.nameWith(given);
    return this.#command({ type: 'bump', by, token: turn }, ['recorded', 'idle', 'awaitingHuman', 'stale']);
  }

  /** As `bump`, and with `force` it ends a wait for a human too. The queue is kept, and so are open prompts. */
  async clear(options: BumpOptions & { force?: boolean } = {}): Promise<ConchReceipt> {
    const { by: given, turn, force } = parseArgument(clearOptions, options, 'options');
    const by = this.#client.operator.nameWith(given);
    if (force) requireHuman(this.#client.operator, 'clear a conch by force');
    return this.#command({ type: 'clear', by, token: turn, force }, [
      'recorded',
      'idle',
      'awaitingHuman',
      'stale',
    ]);
  }

  async #command<Status extends ConchReceiptStatus>(
    event: ConchMessage,
    statuses: Status[],
  ): Promise<{ status: Status | 'notFound' }> {
    // The read drops dead holders and waiters first, as the status that the operator saw did.
    const conch = await this.#client.read();
    const outsider = conch?.snapshot.hasTag('claimable') && this.#client.bridge?.outsider();
    const { receipt } = await this.#client.send(
      outsider && 'by' in event ? { ...event, outsiderHasFloor: true } : event,
    );
    return { status: statuses.find((status) => status === receipt?.status) ?? 'notFound' };
  }
}
