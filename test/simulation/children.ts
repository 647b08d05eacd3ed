import { pick } from '../workload/agent.js';

/** `undefined` is a crash. 75 is a rate limit, and 78 trips a breaker. */
const EXIT_CODES = [0, 0, 0, 0, 1, 1, 75, 78, undefined];

/** Commands as simulated processes, which outlive whoever started them. Each notes its work, as an agent does. */
export class Commands {
  #byJob = new Map();
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** The `Children` port of one process. */
  seenFrom(viewer) {
    return {
      check() {},
      logPaths: () => ({ stdout: '', stderr: '' }),
      start: async (job, launch) => {
        const command = new Command(this.#world, viewer.host, launch);
        this.#byJob.set(job, command);
        viewer.onDeath(() => command.abandon());
        return viewer.perhapsLate({
          ...command.seenFrom(viewer),
          leader: command.process.identity,
          open: () => command.open(),
          abandon: () => command.abandon(),
        });
      },
      find: async (job, { host }) =>
        viewer.perhapsLate(host === viewer.host ? this.#byJob.get(job).seenFrom(viewer) : undefined),
    };
  }
}

class Command {
  #world;
  #deed;
  #wasOpened = false;
  #ignoresSigterm;
  #exitCode;

  /** A job's command and a check are given their deed. A task's worker finds its task at the top of its briefing. */
  constructor(world, host, { command, stdin }) {
    const [deed] = /\{.*\}/.exec(command.at(-1)) ?? [];
    this.#world = world;
    this.#deed = deed ? JSON.parse(deed) : { verb: 'attempt', subject: /^# (.*)/.exec(stdin)[1] };
    this.process = world.hosts.spawn('command', host);
    this.#ignoresSigterm = this.process.roll(4) === 0;
  }

  open() {
    const { process } = this;
    const roll = (sides) => process.roll(sides);
    this.#wasOpened = true;
    this.#world.note(process, { begins: process.name, ...this.#deed });
    process.after(pick(roll, [0, 1, 3, 6]) * this.#world.terms.beatMs, () => {
      const exitCode = pick(roll, EXIT_CODES);
      this.#world.note(process, { ends: process.name, result: { endedWell: exitCode === 0 } });
      this.#exit(exitCode);
    });
  }

  abandon() {
    if (!this.#wasOpened) this.#exit(undefined);
  }

  seenFrom(viewer) {
    const { process } = this;
    const exit = () =>
      new Promise((resolve) => {
        const tell = () => viewer.soon(() => resolve(this.#exitCode));
        if (process.isAlive) process.onDeath(tell);
        else tell();
      });
    return {
      wasOver: !process.isAlive,
      exit,
      neverRan: () => !this.#wasOpened,
      hasProcesses: async () => process.isAlive,
      end: async (force) => {
        if (force.aborted || !this.#ignoresSigterm) process.soon(() => this.#exit(143));
        force.addEventListener('abort', () => this.#exit(undefined));
        await exit();
      },
      usage: async () => ({ cpuPercent: 0, cpuMs: 0, memoryBytes: 0, processes: 1 }),
      noteStop() {},
      notedStop() {},
      async release() {},
      printedBytes: () => 0,
      readStdout: () => ({ text: '', isWhole: true }),
      readStderr: () => '',
    };
  }

  #exit(exitCode) {
    if (this.process.isAlive) this.#exitCode = exitCode;
    this.process.kill();
  }
}
