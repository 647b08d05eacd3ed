import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { eventWith } from '../support/runtime.js';
import { canWitness, endProcessesAfterTest, processesIn } from './board-witness.js';

/** The first worker waits for a line from the test, and runs it. Any later one succeeds. */
const WORKER = `echo $$ >>workers; [ $(wc -l <workers) -gt 1 ] || { read -r line <orders; eval "$line"; }`;

/** A task whose worker lives, and whose dispatcher has been killed. */
async function orphanedWorker() {
  const { hr, folder, bin, start } = await openDesk();
  endProcessesAfterTest(folder);
  execFileSync('mkfifo', [join(folder, 'orders')]);
  const board = hr.board();
  await board.add({ title: 'a', key: 'a' });
  const work = () =>
    start('work', '--drain', '--on-exit', 'complete', '--', 'sh', '-c', WORKER, 'sh', ...bin);

  const first = work();
  // A FIFO opens once it has a reader.
  const orders = await open(join(folder, 'orders'), 'w');
  first.child.kill('SIGKILL');
  await first.ended;
  return {
    hr,
    work,
    tell: (line) => orders.writeFile(`${line}\n`).finally(() => orders.close()),
    untilGone: () => expect.poll(() => processesIn(folder), { timeout: 50_000 }).toEqual([]),
    outcome: async () => {
      const { state, attempts } = await board.get('a');
      const workers = readFileSync(join(folder, 'workers'), 'utf8').trim().split('\n').length;
      return { state, workers, attempts: attempts.map(({ outcome, text }) => [outcome, text]) };
    },
  };
}

const retried = (why) => ({
  state: 'done',
  workers: 2,
  attempts: [
    ['failed', expect.stringMatching(why)],
    ['completed', undefined],
  ],
});

const ENDINGS = [
  [
    'reads its report',
    '"$@" task complete --summary Reported.; exit 1',
    { state: 'done', workers: 1, attempts: [['completed', 'Reported.']] },
  ],
  [
    'keeps its block',
    '"$@" task block --reason Look.; exit 1',
    { state: 'blocked', workers: 1, attempts: [['blocked', 'Look.']] },
  ],
  [
    'reads its clean exit',
    'echo Printed.',
    { state: 'done', workers: 1, attempts: [['completed', 'Printed.']] },
  ],
  ['reads its failure, and tries again', 'exit 3', retried(/\b3\b/)],
  ['reclaims its task if it leaves no exit status', 'kill -KILL 0', retried(/no exit status/)],
];

test.runIf(canWitness).for(['cancel', 'block'])('a %s ends a worker that has no dispatcher', async (verb) => {
  const { hr, tell, untilGone, outcome } = await orphanedWorker();
  await tell('sleep 600');
  await hr.board()[verb]('a', { reason: 'Enough.' });
  await untilGone();
  expect(await outcome()).toMatchObject({
    workers: 1,
    attempts: [[expect.stringContaining(verb), 'Enough.']],
  });
});

describe.runIf(canWitness)("a killed dispatcher's successor", () => {
  test.for(ENDINGS)('leaves a live worker to finish, and %s', async ([, line, expected]) => {
    const { hr, work, tell, outcome } = await orphanedWorker();
    const successor = work();
    await eventWith(hr, { kind: 'job', event: 'adopt' });
    expect(await outcome()).toEqual({ state: 'running', workers: 1, attempts: [] });

    await tell(line);

    expect((await successor.ended).code).toBe(expected.state === 'blocked' ? 1 : 0);
    expect(await outcome()).toEqual(expected);
  });

  test.for(ENDINGS)('finds a worker that ended unwatched, and %s', async ([, line, expected]) => {
    const { work, tell, untilGone, outcome } = await orphanedWorker();
    await tell(line);
    await untilGone();

    expect((await work().ended).code).toBe(expected.state === 'blocked' ? 1 : 0);
    expect(await outcome()).toEqual(expected);
  });
});
