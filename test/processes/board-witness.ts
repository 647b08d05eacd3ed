import { spawnSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { bestEffort } from '../../src/adapters/os/system-calls.js';

export const WORKER = resolve('test/processes/board-worker.sh');

/** The witness needs `/proc`, `flock` and `setsid`. */
export const canWitness = process.platform === 'linux' && spawnSync('flock', ['--version']).status === 0;

/**
 * Judges what the workers in `folder` write down, and reads nothing from the store. `parents` has each
 * task's, by key. A worker notes a block before it reports it, and the human notes an answer before giving it.
 */
export function openWitness(folder, parents) {
  const file = join(folder, 'witness');
  writeFileSync(file, '');
  endProcessesAfterTest(folder);
  return {
    note: (task, step) => appendFileSync(file, `${task} ${step}\n`),
    judge: () => judge(readFileSync(file, 'utf8'), parents, processesIn(folder)),
  };
}

/** Workers outlive their dispatcher by design, so a test that fails would leave them behind. */
export function endProcessesAfterTest(folder) {
  onTestFinished(() => {
    for (let left; (left = processesIn(folder)).length > 0;)
      for (const pid of left) bestEffort(() => process.kill(pid, 'SIGKILL'));
  });
}

/** All that a test starts inherits its scratch folder, even a process that leaves its group. */
export const processesIn = (folder) =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && bestEffort(() => readlinkSync(`/proc/${name}/cwd`)) === folder)
    .map(Number);

function judge(record, parents, leftBehind) {
  /** The first of each kind. */
  const faults = {};
  const counts = {};
  const [begun, finished, withHuman] = [new Set(), new Set(), new Set()];
  let mostAtOnce = 0;

  const raisesHand = (task) => withHuman.add(task);
  const steps = {
    overlaps: (task) => (faults.overlap ??= `${task} began while its earlier worker lived`),
    exceedsLimit: (task) => (faults.overLimit ??= `${task} began with every slot taken`),
    begins(task, slot) {
      const parent = parents[task].find((key) => !finished.has(key));
      const child = Object.keys(parents).find((key) => begun.has(key) && parents[key].includes(task));
      if (parent) faults.outOfOrder ??= `${task} began before ${parent} had finished`;
      if (child) faults.outOfOrder ??= `${task} began again after ${child} had begun`;
      if (withHuman.has(task)) faults.lifted ??= `${task} began while it waited for a human`;
      begun.add(task);
      finished.delete(task);
      mostAtOnce = Math.max(mostAtOnce, Number(slot));
    },
    finishes: (task) => finished.add(task),
    blocks: raisesHand,
    blocksAndLingers: raisesHand,
    asksForReview: raisesHand,
    unblocked: (task) => withHuman.delete(task),
    accepted: (task) => withHuman.delete(task) && finished.add(task),
  };

  for (const line of record.split('\n').slice(0, -1)) {
    const [task, step, detail] = line.split(' ');
    counts[step] = (counts[step] ?? 0) + 1;
    steps[step]?.(task, detail);
  }
  if (leftBehind.length > 0) faults.leftBehind = `processes ${leftBehind.join(', ')} are still there`;
  return { faults, counts, mostAtOnce, finished: finished.size, withHuman: [...withHuman] };
}
