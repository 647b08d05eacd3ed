import { createProcesses } from '../../src/adapters/os/system-processes.js';
import { Process } from './scheduler.js';

/** The process tables of the simulated machines. The verdicts on them are the product's own. */
export class Hosts {
  #latest = new Map();
  #started = 0;
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** `pid` may be that of a dead process. */
  spawn(prefix, host, pid) {
    const startTime = ++this.#started;
    const identity = { host, boot: '', pidNamespace: '', pid: pid ?? 100 + startTime, startTime };
    const process = new Process(this.#world.scheduler, { name: prefix + startTime, identity, ...identity });
    this.#latest.set(`${host}/${process.pid}`, process);
    this.#world.note(process, { host });
    process.onDeath(() => this.#world.note(process, { fate: 'dead' }));
    return process;
  }

  /** The `Processes` port of one process. */
  seenFrom(viewer) {
    const { host, boot, pidNamespace } = viewer;
    const processes = createProcesses(() => ({
      here: { host, boot, pidNamespace },
      // The dead stay as zombies: a pid with no entry would be looked for on the real machine.
      find: async (pid) => {
        const { startTime, isAlive } = this.#latest.get(`${host}/${pid}`);
        return viewer.perhapsLate({ startTime, zombie: !isAlive });
      },
      isEarlierBoot: () => false,
      compareStartTimes: (recorded, seen) =>
        recorded === seen ? 'alive' : (this.#world.count('fault reusedPid'), 'gone'),
    }));
    const probe = (identity) => {
      if (identity.host !== host) this.#world.count('fault unknownOwner');
      return processes.probe(identity);
    };
    return { ...processes, probe };
  }
}
