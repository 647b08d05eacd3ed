import type { Clock } from '../base/clock.js';
import { isSameProcess, type ProcessIdentity } from '../machines/owner.js';
import type { Ports } from '../runtime/context.js';
import type { Processes } from '../runtime/engine/processes.js';
import type { Store } from '../runtime/engine/store.js';
import type { Child, Children } from '../runtime/ports/children.js';

const never = () => new Promise<never>(() => {});

/**
 * Passes for the process that a test runtime lives in. JavaScript cannot be stopped from outside, so a kill cuts
 * the runtime off at its ports: from then on no call through them is made, and none is answered.
 */
export class TestProcess {
  readonly ports: Ports;
  /** What the system would do for a process that has died, such as letting its lock go. */
  readonly #onDeath = new Set<() => unknown>();
  #isAlive = true;

  /** `real` is the process that runs the test, and `kills` the number of stand-ins that came before this one. */
  constructor(ports: Ports, real: ProcessIdentity, kills: number) {
    this.ports = {
      ...ports,
      store: this.#store(ports.store),
      clock: this.#clock(ports.clock),
      // As if each had been given the pid of the last.
      processes: processesOf({ ...real, startTime: real.startTime + kills + 2 }, ports.processes),
      children: this.#children(ports.children),
      workspaces: this.#cutOff(ports.workspaces, [
        'prepare',
        'save',
        'tipOf',
        'diff',
        'merge',
        'check',
        'cleanUp',
      ]),
      messenger: this.#cutOff(ports.messenger, ['run', 'linkTo']),
      exportFiles: this.#cutOff(ports.exportFiles, ['write']),
      warn: (warning) => this.#isAlive && ports.warn(warning),
    };
  }

  kill(): void {
    this.#isAlive = false;
    for (const release of this.#onDeath) release();
    this.#onDeath.clear();
  }

  /** Calls `release` at the kill, or now if that is past, unless the returned function is called first. */
  #atDeath(release: () => unknown): () => void {
    if (this.#isAlive) this.#onDeath.add(release);
    else release();
    return () => void this.#onDeath.delete(release);
  }

  #whileAlive<T>(call: () => Promise<T>): Promise<T> {
    return this.#isAlive ? call().finally(() => (this.#isAlive ? undefined : never())) : never();
  }

  /** The port, with those of its methods that give a promise, by default all, good only until the kill. */
  #cutOff<Port extends object>(port: Port, methods?: (keyof Port)[]): Port {
    return new Proxy(port, {
      get: (_, name) => {
        const member: unknown = Reflect.get(port, name);
        if (typeof member !== 'function') return member;
        const call = (args: unknown[]): unknown => Reflect.apply(member, port, args);
        return methods && !methods.some((method) => method === name)
          ? (...args: unknown[]) => call(args)
          : (...args: unknown[]) => this.#whileAlive(async () => call(args));
      },
    });
  }

  #store(store: Store): Store {
    const begin = async () => {
      const tx = await store.begin();
      const forget = this.#atDeath(() => tx.rollback());
      return this.#cutOff({
        ...tx,
        commit: (changes) => tx.commit(changes).finally(forget),
        rollback: () => tx.rollback().finally(forget),
      } satisfies typeof tx);
    };
    const openUpkeep = async () => {
      const upkeep = await store.openUpkeep();
      // Upkeep lets its lock go, and writes nothing, when a callback throws.
      const unlessKilled = async <T>(work: Promise<T>) => {
        let forget = () => {};
        const killed = new Promise<never>((_, reject) => (forget = this.#atDeath(() => reject(new Error()))));
        return Promise.race([killed, work]).finally(forget);
      };
      return {
        ...upkeep,
        view: (look) => this.#whileAlive(() => upkeep.view((view) => unlessKilled(look(view)))),
        amend: (plan) => this.#whileAlive(() => upkeep.amend((reader) => unlessKilled(plan(reader)))),
        load: (fill) => this.#whileAlive(() => upkeep.load((draft) => unlessKilled(fill(draft)))),
      } satisfies typeof upkeep;
    };
    return {
      ...this.#cutOff({ ...store, begin, openUpkeep }),
      listen: (onRing) => store.listen(() => this.#isAlive && onRing()),
    };
  }

  /** It stands still after the kill, so that no wait of the dead comes to its limit. */
  #clock(clock: Clock): Clock {
    let last: { now: number; monotonic: number } | undefined;
    this.#atDeath(() => (last = { now: clock.now(), monotonic: clock.monotonicNow() }));
    return {
      now: () => last?.now ?? clock.now(),
      monotonicNow: () => last?.monotonic ?? clock.monotonicNow(),
      after: (delayMs, callback) => {
        const cancel = clock.after(delayMs, () => {
          forget();
          callback();
        });
        const forget = this.#atDeath(cancel);
        return () => {
          forget();
          cancel();
        };
      },
    };
  }

  /** A command that has begun goes on, as it would. One that was never opened ends with its supervisor. */
  #children(children: Children): Children {
    const cutOff = <C extends Child>(child: C) =>
      this.#cutOff(child, ['exit', 'hasProcesses', 'end', 'usage', 'release']);
    const cut = this.#cutOff(children, ['removeLogs', 'freeLogs']);
    return {
      ...cut,
      start: (...args) =>
        this.#whileAlive(async () => {
          const child = await children.start(...args);
          const forget = this.#atDeath(() => child.abandon());
          const open = () => {
            forget();
            child.open();
          };
          return cutOff({ ...child, open });
        }),
      find: (...args) =>
        this.#whileAlive(async () => {
          const child = await children.find(...args);
          return child && cutOff(child);
        }),
    };
  }
}

/** Every earlier stand-in is gone. Other processes are real, and are really probed. */
function processesOf(self: ProcessIdentity, real: Processes): Processes {
  return {
    self: async () => self,
    identify: async (pid) => (pid === self.pid ? self : real.identify(pid)),
    async probe(identity) {
      if (!isSameProcess({ ...identity, startTime: self.startTime }, self)) return real.probe(identity);
      return identity.startTime === self.startTime ? 'alive' : 'gone';
    },
  };
}
