import { coalesce } from '../../base/coalesce.js';
import type { Engine } from '../engine/engine.js';
import { probe } from '../engine/processes.js';
import { conchKind, ownersOfTurn, type StoredConch } from './conch-kind.js';

/** In real time. A death rings no bell, so this bounds how long the floor stays with a dead holder. */
const PROBE_EVERY_MS = 50;
/** How many waiting processes poll. If they all die with the holder, the engine's slow poll finds its death. */
const WATCHERS = 2;

/** While anyone in this process waits for a conch, watches for its holder's death. */
export class HolderPoller {
  readonly #engine: Engine;
  readonly #name: string;
  readonly #callers = new Set<object>();
  #stop: (() => void) | undefined;

  constructor(engine: Engine, name: string) {
    this.#engine = engine;
    this.#name = name;
  }

  /** Polls until every caller has called the function that this returns. It does not keep the process alive. */
  start(): () => void {
    this.#stop ??= this.#begin();
    const caller = {};
    this.#callers.add(caller);
    return () => {
      if (!this.#callers.delete(caller) || this.#callers.size > 0) return;
      this.#stop?.();
      this.#stop = undefined;
    };
  }

  #begin(): () => void {
    const engine = this.#engine;
    const warn = (error: unknown) => engine.warn(error);
    let latest: StoredConch | undefined;
    // Only the holder is probed, and the store is not read, until there is something to tell it.
    const check = coalesce(async () => {
      const owners = ownersOfTurn(latest?.snapshot.context.turn);
      const probes = await Promise.all(owners.map((owner) => probe(engine.processes, owner)));
      if (probes.some(({ verdict }) => verdict === 'gone')) await engine.get(conchKind, this.#name);
    }, warn);
    let poll: NodeJS.Timeout | undefined;
    const next = (conch: StoredConch) => {
      latest = conch;
      if (!poll && isNearFront(conch)) poll = setInterval(check, PROBE_EVERY_MS).unref();
    };
    const stopWatching = engine.watch({ kind: conchKind, id: this.#name }, { next, error: warn });
    return () => {
      stopWatching();
      clearInterval(poll);
    };
  }
}

/** Waking twenty times a second costs CPU, so a process leaves that to two others that are ahead of it in line. */
function isNearFront({ snapshot }: StoredConch): boolean {
  const { queue } = snapshot.context;
  const position = queue.findIndex((place) => place.process?.pid === process.pid);
  const ahead = queue.slice(0, Math.max(0, position)).filter(({ kind }) => kind === 'caller');
  return new Set(ahead.map((place) => place.process?.pid)).size < WATCHERS;
}
