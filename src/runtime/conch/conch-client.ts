import type { AnyMachineSnapshot } from 'xstate';
import { InheritedChain, TURN_VARIABLE } from '../../base/inherited-chain.js';
import type { Operator } from '../../base/operator.js';
import { currentScope } from '../../base/scope.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import type { Config } from '../config/config.js';
import type { Context } from '../context.js';
import type { Address } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { OutsideFloor } from '../ports/outside-floor.js';
import { Bridge } from './bridge.js';
import {
  conchKind,
  sendToConch,
  termsFor,
  type ConchMessage,
  type SentToConch,
  type StoredConch,
} from './conch-kind.js';
import { holderOf, statusOf, type ConchHolder, type ConchStatus } from './conch-status.js';
import { HolderPoller } from './holder-poller.js';
import { Waiters } from './waiters.js';

/** One conch, as this process deals with it. Its callers, turns and prompts share this. */
export class ConchClient {
  readonly name: string;
  readonly engine: Engine;
  readonly config: Config;
  readonly operator: Operator;
  readonly closing: AbortSignal;
  readonly holderPoller: HolderPoller;
  readonly waiters: Waiters;
  /** Present if the conch is shared with programs outside the store. */
  readonly bridge: Bridge | undefined;
  readonly #turns: InheritedChain;
  readonly #attended = new Set<string>();

  constructor(
    { engine, config, operator, store, env, closing }: Context,
    name: string,
    outside?: OutsideFloor,
  ) {
    this.name = name;
    this.engine = engine;
    this.config = config;
    this.operator = operator;
    this.closing = closing;
    this.holderPoller = new HolderPoller(engine, name);
    this.waiters = new Waiters(engine, name);
    this.bridge = outside && new Bridge(engine, name, outside);
    this.#turns = new InheritedChain(TURN_VARIABLE, `${store.id}/${encodeURIComponent(name)}/`, env);
  }

  get address() {
    return { kind: conchKind, id: this.name };
  }

  get terms() {
    return termsFor(this.name, this.config);
  }

  /** How long the conch's turn lasts without a renewal, for a holder that cannot be probed. */
  leaseMsOf({ snapshot }: StoredConch): number {
    const { leaseMs, remoteLeaseMs } = snapshot.context.turn?.holder.terms ?? this.terms;
    return Math.min(leaseMs, remoteLeaseMs);
  }

  send(event: ConchMessage, waitLimit?: WaitLimit): Promise<SentToConch> {
    return this.engine.execute((tx) => sendToConch(tx, this.name, event), { waitLimit });
  }

  /** As it is after its timers and a probe of its processes, which is how an acquire would find it. */
  read(): Promise<StoredConch | undefined> {
    return this.engine.get(conchKind, this.name);
  }

  /** As `read`, for a caller that shows nobody the queue. Only the holder is probed, however many wait. */
  readTurn(): Promise<StoredConch | undefined> {
    return this.engine.get(conchKind, this.name, { waiters: false });
  }

  holderOf(conch: StoredConch | undefined): ConchHolder | null {
    return holderOf(conch, this.bridge?.outsider());
  }

  statusOf(conch: StoredConch | undefined): ConchStatus {
    return statusOf(conch, this.bridge?.outsider());
  }

  /** Whether a question on this conch may be spoken now. On a shared floor, an outsider may be speaking. */
  async mayAnnounce(): Promise<boolean> {
    const conch = this.bridge && (await this.engine.stored.get(conchKind, this.name));
    try {
      return !conch || this.bridge.regain(conch);
    } catch (error) {
      // The prompt is stored and open, so a fault in the outsiders' files must not leave it unasked.
      this.engine.warn(error);
      return true;
    }
  }

  /** The innermost turn of this conch that the caller is inside, by async context or by environment. */
  enclosingToken(): number | undefined {
    const token = this.#turns.idsAmong(currentScope().turns).at(-1) ?? this.#turns.ids.at(-1);
    return token === undefined ? undefined : Number(token);
  }

  turnEntry(token: number): string {
    return this.#turns.entryFor(String(token));
  }

  /** The variables for a command that is started inside this turn. */
  environmentInside(token: number): Record<string, string> {
    const turns = this.#turns.insideEntries([...currentScope().turns, this.turnEntry(token)]);
    return { ...turns, ...this.bridge?.holderEnvironment };
  }

  /** Shows a remote speaker's turn to outsiders, as a local speaker's own process would, until it has left. */
  attendRemoteSpeaker(speaker: string): void {
    if (!this.bridge || this.#attended.has(speaker)) return;
    const stop = () => {
      this.#attended.delete(speaker);
      stopWatching();
      stopAttending();
    };
    const next = ({ snapshot }: StoredConch) => {
      if (!snapshot.context.turn?.speakers.some(({ token }) => token === speaker)) stop();
    };
    const stopWatching = this.engine.watch(this.address, { next, error: stop });
    const stopAttending = this.bridge.attend(speaker);
    this.#attended.add(speaker);
  }

  /** Polls the holder and keeps outsiders informed on a prompt's behalf, until it is decided. It does not keep the process alive. */
  attendPrompt(prompt: Address & { snapshot: AnyMachineSnapshot }): void {
    if (this.#attended.has(prompt.id) || !prompt.snapshot.hasTag('undecided')) return;
    const stop = () => {
      this.#attended.delete(prompt.id);
      for (const stopOne of [stopWatching, stopPolling, stopAttending]) stopOne?.();
    };
    const next = ({ snapshot }: { snapshot: AnyMachineSnapshot }) => {
      if (snapshot.hasTag('awaitsAnswer')) stopPolling();
      else if (!snapshot.hasTag('undecided')) stop();
    };
    const stopWatching = this.engine.watch(prompt, { next, error: stop });
    const stopPolling = this.holderPoller.start();
    const stopAttending = this.bridge?.attend(prompt.id);
    this.#attended.add(prompt.id);
  }
}

const MOST_RECENT = 1000;

/**
 * Finds each conch's client by its name. Callers share a client only to share its watches, and one that has been
 * forgotten goes on serving those who have it. So a server that is asked for any number of names keeps few.
 */
export function conchClients(context: Context): (name: string) => ConchClient {
  // A bridged client lives from the start, since any answer that this process gives may end a turn that outsiders see.
  const bridged = new Map(
    Array.from(context.outsideFloors ?? [], ([name, floor]) => [name, new ConchClient(context, name, floor)]),
  );
  const recent = new Map<string, ConchClient>();
  return (name) => {
    const client = bridged.get(name) ?? recent.get(name) ?? new ConchClient(context, name);
    recent.delete(name);
    recent.set(name, client);
    const [leastRecent = name] = recent.keys();
    if (recent.size > MOST_RECENT) recent.delete(leastRecent);
    return client;
  };
}
