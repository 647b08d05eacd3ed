import { checkConfig, resolveConfig } from '../../src/runtime/config/config.js';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { Handraise } from '../../src/runtime/handraise.js';
import { Witness } from '../witness/witness.js';
import { Agent, STUMBLE } from '../workload/agent.js';
import { termsFor } from '../workload/terms.js';
import { Commands } from './children.js';
import { Hosts } from './hosts.js';
import { quickDice } from './quick-dice.js';
import { Scheduler } from './scheduler.js';
import { SharedStore } from './shared-store.js';
import { workspacesOf } from './workspaces.js';

const terms = termsFor({ beatMs: 1000 });
const config = resolveConfig(
  {},
  checkConfig(terms.config, { takesMilliseconds: true, locate: () => 'terms' }),
);
const policy = await loadPolicy(config.rules);

/** All that one history happens in. */
export class World {
  terms = terms;
  scheduler = new Scheduler(quickDice(0));
  witness = new Witness(terms);
  hosts = new Hosts(this);
  store = new SharedStore(this);
  commands = new Commands(this);
  /** The faults that lie in wait, by kind. */
  traps = new Map();
  /** The death of each wakes a process that is stalled. */
  wakers = [];
  era = 0;
  /** How often a faulty copy of a machine has thrown. That goes on after the other faults have stopped. */
  stumbles = 0;

  /** `count` hears of each fault that strikes and each state that is stored. `log`, if given, hears of everything. */
  constructor({ count, log }) {
    this.count = count;
    this.log = log;
  }

  /** A real runtime in a new simulated process. */
  startRuntime(host, pid) {
    const { scheduler } = this;
    const process = this.hosts.spawn('p', host, pid);
    const clock = {
      now: () => scheduler.now(),
      monotonicNow: () => scheduler.monotonicMs,
      after: (ms, callback) => process.after(ms, callback).cancel,
    };
    const hr = new Handraise({
      store: this.store.connect(process),
      processes: this.hosts.seenFrom(process),
      children: this.commands.seenFrom(process),
      workspaces: workspacesOf(this, process),
      ownCommand: () => ['handraise'],
      warn: (warning) => {
        if (warning.cause?.message === STUMBLE) this.stumbles++;
        agent.warn(warning);
      },
      env: {},
      clock,
      config,
      policy,
    });
    const note = (fields) => process.isAlive && this.note(process, fields);
    const agent = new Agent({
      hr,
      name: process.name,
      note,
      clock,
      terms,
      command: ['work'],
      workspace: { worktree: '/' },
      era: () => this.era,
      expectsStoreFaults: true,
    });
    return { process, agent };
  }

  note({ name }, fields) {
    const note = { at: this.scheduler.now(), by: name, ...fields };
    this.log?.(name, fields);
    this.witness.hear(note);
  }

  /** Tells the witness of what may rightly cost a live holder its lease. Returns the way to say that it is over. */
  hinder(kind) {
    const id = `fault#${this.witness.record.all('fault').length + 1}`;
    this.count(`fault ${kind}`);
    this.note({ name: 'world' }, { begins: id, verb: 'fault', subject: kind });
    return () => this.note({ name: 'world' }, { ends: id });
  }

  /** Whether this chance for a fault is taken. A trap lets `skip` chances go by, and then takes `times`. */
  strikes(kind) {
    const trap = this.traps.get(kind);
    if (!trap || trap.skip-- > 0 || trap.times-- <= 0) return false;
    this.hinder(kind)();
    return true;
  }

  stopFaults() {
    this.log?.('world', 'step: the faults stop');
    this.traps.clear();
    for (const waker of this.wakers) waker.kill();
  }

  onCommit({ name }, { journal }) {
    for (const { seq, kind, id, event, from, to, detail } of journal) {
      if (from !== to) this.count(`${kind} ${to}`);
      if (event === 'escalate' || event === 'tighten') this.count(`vote ${event}`);
      const [, receipt] = /"receipt":"(counted|forbidden)"/.exec(detail) ?? [];
      if (kind === 'prompt' && receipt) this.count(`vote ${receipt}`);
      this.log?.(name, `commits ${seq}: ${kind} ${id} ${event}, ${from} -> ${to}`);
    }
  }
}
