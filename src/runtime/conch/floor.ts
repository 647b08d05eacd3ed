import type { Config } from '../config.js';
import type { Engine } from '../engine/engine.js';
import { InheritedChain } from '../inherited-chain.js';
import type { StoredPrompt } from '../prompts/prompt-kind.js';
import { currentScope } from '../scope.js';
import { Bridge } from './bridge.js';
import {
  conchKind,
  sendToConch,
  termsFor,
  type ConchMessage,
  type SentToConch,
  type StoredConch,
} from './conch-kind.js';
import { statusOf, type ConchStatus } from './conch-status.js';
import type { OutsideFloor } from './outside-floor.js';
import { Vigil } from './vigil.js';

/** How a command learns which turns it is inside: `STORE/CONCH/TOKEN`, comma-separated. */
const TURN_VARIABLE = 'HANDRAISE_TURN';

export interface FloorServices {
  engine: Engine;
  config: Config;
  storeId: string;
  env: Record<string, string | undefined>;
  /** Aborts as the runtime begins to close, while the engine still takes commands. */
  closing: AbortSignal;
}

/** One conch, as this process deals with it. Its callers, turns and prompts share this. */
export class Floor {
  readonly name: string;
  readonly engine: Engine;
  readonly config: Config;
  readonly closing: AbortSignal;
  readonly vigil: Vigil;
  /** Present if the conch is shared with programs outside the store. */
  readonly bridge: Bridge | undefined;
  readonly #turns: InheritedChain;
  readonly #accompanied = new Set<string>();

  constructor(
    { engine, config, storeId, env, closing }: FloorServices,
    name: string,
    outside?: OutsideFloor,
  ) {
    this.name = name;
    this.engine = engine;
    this.config = config;
    this.closing = closing;
    this.vigil = new Vigil(engine, name);
    this.bridge = outside && new Bridge(engine, name, outside);
    this.#turns = new InheritedChain(TURN_VARIABLE, `${storeId}/${encodeURIComponent(name)}/`, env);
  }

  get address() {
    return { kind: conchKind, id: this.name };
  }

  get terms() {
    return termsFor(this.name, this.config);
  }

  send(event: ConchMessage): Promise<SentToConch> {
    return this.engine.execute((tx) => sendToConch(tx, this.name, event));
  }

  /** As it is after its timers and a probe of its processes, which is how an acquire would find it. */
  read(): Promise<StoredConch | undefined> {
    return this.engine.get(conchKind, this.name);
  }

  statusOf(conch: StoredConch | undefined): ConchStatus {
    return statusOf(conch, this.bridge?.outsider());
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
    return this.#turns.insideEntries([...currentScope().turns, this.turnEntry(token)]);
  }

  /** Shows a remote speaker's turn to outsiders, as a local speaker's own process would, until it has left. */
  standInFor(speaker: string): void {
    if (!this.bridge || this.#accompanied.has(speaker)) return;
    const stop = () => {
      this.#accompanied.delete(speaker);
      stopWatching();
      stopAttending();
    };
    const next = ({ snapshot }: StoredConch) => {
      if (!snapshot.context.turn?.speakers.some(({ token }) => token === speaker)) stop();
    };
    const stopWatching = this.engine.watch(this.address, { next, error: stop });
    const stopAttending = this.bridge.attend(speaker);
    this.#accompanied.add(speaker);
  }

  /** Does for a prompt what a waiting caller does for itself, until it is decided. It keeps no process alive. */
  accompany(prompt: StoredPrompt): void {
    if (this.#accompanied.has(prompt.id) || !prompt.snapshot.hasTag('undecided')) return;
    const stop = () => {
      this.#accompanied.delete(prompt.id);
      for (const stopOne of [stopWatching, stopVigil, stopAttending]) stopOne?.();
    };
    const next = ({ snapshot }: StoredPrompt) => {
      if (snapshot.hasTag('awaitsAnswer')) stopVigil();
      else if (!snapshot.hasTag('undecided')) stop();
    };
    const stopWatching = this.engine.watch(prompt, { next, error: stop });
    const stopVigil = this.vigil.keep();
    const stopAttending = this.bridge?.attend(prompt.id);
    this.#accompanied.add(prompt.id);
  }
}
