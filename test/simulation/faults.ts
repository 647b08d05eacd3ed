import { pick } from '../workload/agent.js';

/** A trap strikes whichever process comes to the place, once it has let a few go by. */
const trap =
  (kind, { mostSkipped = 5, mostTimes = 1 } = {}) =>
  ({ world, roll }) =>
    world.traps.set(kind, { skip: roll(mostSkipped + 1), times: 1 + roll(mostTimes) });

const clockStep =
  (kind, direction) =>
  ({ world, roll }) => {
    const end = world.hinder(kind);
    world.scheduler.wallOffsetMs += direction * pick(roll, [0.3, 2, 5, 12]) * world.terms.beatMs;
    end();
  };

/** A state of the world that lasts for some beats. A process of its own keeps the time, and its death ends it. */
function spell(kind, { world, process, roll }, onEnd = () => {}) {
  const end = world.hinder(kind);
  const waker = world.hosts.spawn('waker', process.host);
  world.wakers.push(waker);
  waker.after(pick(roll, [1, 3, 6, 10]) * world.terms.beatMs, () => waker.kill());
  waker.onDeath(() => (onEnd(), end()));
  return waker;
}

/** What can befall a process, or all of them. A dead one is replaced at its next step, perhaps with its pid. */
export const faults = {
  crashBeforeCommit: trap('crashBeforeCommit'),
  crashAfterCommit: trap('crashAfterCommit'),
  failedCommit: trap('failedCommit', { mostTimes: 3 }),
  failedRead: trap('failedRead', { mostSkipped: 40, mostTimes: 2 }),
  busyStore: trap('busyStore', { mostTimes: 3 }),
  lostBell: trap('lostBell', { mostTimes: 30 }),
  clockForward: clockStep('clockForward', 1),
  clockBack: clockStep('clockBack', -1),

  kill({ world, process }) {
    world.count('fault kill');
    process.kill();
  },

  close({ world, process, agent }) {
    world.count('fault close');
    process.soon(() => agent.perform('close', () => agent.hr.close()).then(() => process.kill()));
  },

  stall({ world, process, roll }) {
    if (process.isStopped || world.store.isLockedBy(process)) return;
    process.isStopped = true;
    spell('stall', { world, process, roll }, () => (process.isStopped = false));
  },

  /** No process can commit, and all can read. */
  fullDisk({ world, process, roll }) {
    if (world.store.isFull) return;
    world.store.isFull = true;
    spell('fullDisk', { world, process, roll }, () => (world.store.isFull = false));
  },

  /** Another program sits in a transaction, for longer than callers with a wait limit will stay. */
  heldLock({ world, process, roll }) {
    void world.store.lockFor(spell('heldLock', { world, process, roll }));
  },

  /** The store goes back to one of its last backups, and no process is told. */
  restore({ world, process, roll }) {
    const operator = world.hosts.spawn('operator', process.host);
    operator.soon(async () => {
      await world.store.lockFor(operator);
      world.hinder('restore')();
      await world.store.restore(roll);
      // It takes time, so whatever is done again afterwards is not stamped as it was before.
      world.scheduler.wallOffsetMs++;
      operator.kill();
    });
  },
};
