import { readFileSync } from 'node:fs';

/**
 * Judges a file that every process appends its steps to. It reads nothing from the store.
 *
 * A request reaches the conch at some moment between `asks` and `arrived`. So one that had arrived before
 * another asked is ahead of it, whatever the conch says. Where the two spans overlap, either may go first.
 * `cancels` and `killed` are written before the act, and `begins` and `ends` from inside the turn.
 */
export function judge(file) {
  /** The first of each kind. */
  const faults = {};
  const counts = { turns: 0, ordered: 0, cancelled: 0, timedOut: 0, killedHolders: 0, killedWaiters: 0 };
  const waiting = new Map();
  const doomed = new Set();
  let speaker;

  const steps = {
    asks(name, mayLeave = false) {
      const ahead = [...waiting.values()].filter(({ hasArrived }) => hasArrived);
      waiting.set(name, { name, ahead, mayLeave });
    },
    // Nobody can write down a timeout before it happens.
    asksBriefly: (name) => steps.asks(name, true),
    arrived: (name) => (waiting.get(name).hasArrived = true),
    cancels: (name) => Object.assign(waiting.get(name), { mayLeave: true, isCancelled: true }),
    refused(name) {
      const { mayLeave, isCancelled } = waiting.get(name);
      waiting.delete(name);
      if (!mayLeave) faults.dropped ??= `${name} was refused, and had not given up`;
      counts[isCancelled ? 'cancelled' : 'timedOut']++;
    },
    begins(name) {
      const { ahead, passedBy } = waiting.get(name);
      waiting.delete(name);
      if (speaker && !doomed.has(speaker)) faults.overlap ??= `${name} began while ${speaker} spoke`;
      // It might have left when it was passed, but it had not.
      if (passedBy) faults.passedOver ??= `${name} was passed by ${passedBy}`;
      for (const other of ahead.filter((wait) => waiting.get(wait.name) === wait)) {
        if (other.mayLeave || doomed.has(other.name)) other.passedBy = name;
        else faults.passedOver ??= `${other.name} was passed by ${name}`;
      }
      speaker = name;
      counts.turns++;
      if (ahead.length > 0) counts.ordered++;
    },
    ends(name) {
      if (speaker === name) speaker = undefined;
      else faults.overlap ??= `${name} still spoke after another had begun`;
    },
    killed(name) {
      doomed.add(name);
      if (speaker === name) counts.killedHolders++;
      if (waiting.has(name)) counts.killedWaiters++;
    },
  };

  // What follows the last line break is nothing, or a line that is still being written.
  for (const line of readFileSync(file, 'utf8').split('\n').slice(0, -1)) {
    const [name, step] = line.split(' ');
    steps[step](name);
  }
  return { faults, ...counts, speaker, unserved: [...waiting.keys()].filter((name) => !doomed.has(name)) };
}
