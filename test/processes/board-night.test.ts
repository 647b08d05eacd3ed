import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filter } from 'rxjs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { dice } from '../support/dice.js';
import { history } from '../support/runtime.js';
import { canWitness, openWitness, WORKER } from './board-witness.js';

const SEED = process.env.SEED ?? 'night';
const TASKS = 200;
const LIMIT = 4;
const STARTS_BETWEEN_KILLS = 16;
const MOST_NIGHTS = 20;

// A busy machine can time out a good attempt too, so there are recoveries to spare.
const CONFIG = `
jobs: { grace: 150ms }
board: { concurrency: ${LIMIT}, windDown: 500ms, coolDown: 20ms, recoveries: 8 }
`;

/** What the attempts of a task do before one finishes, and how many tasks do so. */
const TROUBLE = {
  crashes: 12,
  killsItsGroup: 6,
  'crashes crashes crashes': 4,
  hangs: 6,
  ignoresSigterm: 6,
  leavesGrandchild: 8,
  leavesDaemon: 8,
  blocks: 4,
  'crashes crashes blocks crashes': 2,
  blocksAndLingers: 4,
  asksForReview: 4,
};

function seededPlan(roll) {
  const bodies = Object.entries(TROUBLE).flatMap(([acts, count]) => Array(count).fill(acts));
  while (bodies.length < TASKS) bodies.splice(roll(bodies.length + 1), 0, 'finishes');
  return Array.from({ length: TASKS }, (_, n) => {
    const [body] = bodies.splice(roll(bodies.length), 1);
    const after = [...new Set(Array.from({ length: n < 10 ? 0 : roll(4) }, () => `t${roll(n)}`))];
    const timeLimit = /hangs|ignoresSigterm/.test(body) ? '700ms' : undefined;
    return { title: `t${n}`, body, after, priority: roll(3), timeLimit };
  });
}

/** Two seats, in each of which a dispatcher that is killed is started again, until the board is drained. */
function twoDispatchers({ start, bin }) {
  const seats = [];
  const counts = { killed: 0, bothKilled: 0 };
  const work = ['work', '--drain', '--on-exit', 'complete', '--', 'sh', WORKER, String(LIMIT), ...bin];
  let isOver = false;
  onTestFinished(() => void (isOver = true));

  async function keepFilled(seat) {
    seats[seat] = start(...work);
    const ending = await seats[seat].ended;
    if (seats[seat].child.signalCode !== 'SIGKILL' || isOver) return ending;
    counts.killed++;
    return keepFilled(seat);
  }
  return {
    counts,
    drain: () => Promise.all([0, 1].map(keepFilled)),
    kill(...which) {
      if (which.filter((seat) => seats[seat].child.kill('SIGKILL')).length === 2) counts.bothKilled++;
    },
  };
}

test.runIf(canWitness)(
  `two dispatchers that keep being killed work ${TASKS} tasks with unruly workers, and the witness sees no fault (SEED=${SEED})`,
  { timeout: 240_000 },
  async ({ annotate }) => {
    const desk = await openDesk();
    const { hr, folder, home } = desk;
    const board = hr.board();
    const roll = dice(SEED);
    const tasks = seededPlan(roll);
    const witness = openWitness(folder, Object.fromEntries(tasks.map(({ title, after }) => [title, after])));
    writeFileSync(join(home, 'config.yaml'), CONFIG);
    await board.load({ tasks });
    const dispatchers = twoDispatchers(desk);

    async function answer({ key, state }) {
      witness.note(key, state === 'review' ? 'accepted' : 'unblocked');
      expect(await (state === 'review' ? board.accept(key) : board.unblock(key))).toMatchObject({
        status: 'recorded',
      });
    }

    const killer = hr
      .events({ kind: 'job' })
      .pipe(
        filter(({ event }) => event === 'start'),
        filter((_, index) => (index + 1) % STARTS_BETWEEN_KILLS === 0),
      )
      .subscribe(() => dispatchers.kill(...[[0], [1], [0, 1]][dispatchers.counts.killed % 3 ? roll(2) : 2]));

    /** A worker that lingers is answered while it still lives. The rest wait until nothing else can move. */
    async function night() {
      const answers = [];
      const human = hr
        .events({ kind: 'task' })
        .pipe(filter(({ event, reason }) => event === 'raiseHand' && reason.includes('quickly')))
        .subscribe(({ id }) => answers.push(board.get(id).then(answer)));
      const endings = await dispatchers.drain();
      human.unsubscribe();
      await Promise.all(answers);
      return endings;
    }

    let nights = 0;
    while ((await board.counts()).done < TASKS && ++nights < MOST_NIGHTS) {
      const endings = await night();
      const { faults, withHuman } = witness.judge();
      const waiting = await board.list({ state: ['blocked', 'review'] });
      expect(faults).toEqual({});
      expect(endings.filter(({ code }) => code !== 0 && code !== 1)).toEqual([]);
      expect(new Set(waiting.map(({ key }) => key))).toEqual(new Set(withHuman));
      for (const task of waiting) await answer(task);
    }
    killer.unsubscribe();

    const { counts, mostAtOnce, finished } = witness.judge();
    const journal = await history(hr);
    const count = (matches) => journal.filter(matches).length;
    const seen = {
      ...counts,
      ...dispatchers.counts,
      adopted: count(({ event, receipt }) => event === 'adopt' && receipt === 'recorded'),
      timedOut: new Set(journal.filter(({ cause }) => cause === 'timedOut').map(({ id }) => id)).size,
      keptFromReady: count(({ event, from }) => event === 'workerEnded' && from === 'ready'),
      tripped: count(({ reason }) => reason?.includes('tripped the breaker')),
    };
    await annotate(JSON.stringify({ ...seen, nights }));

    expect({ finished, mostAtOnce }).toEqual({ finished: TASKS, mostAtOnce: LIMIT });
    expect(seen).toMatchObject({
      crashes: 30,
      killsItsGroup: 6,
      leavesGrandchild: 8,
      leavesDaemon: 8,
      blocks: 6,
      blocksAndLingers: 4,
      unblocked: 10,
      asksForReview: 4,
      accepted: 4,
    });
    const blameless = (await board.list()).filter(({ body }) => body === 'finishes');
    const setbacks = blameless.flatMap(({ attempts }) => attempts.slice(0, -1));
    expect(setbacks.filter(({ outcome }) => outcome !== 'interrupted')).toEqual([]);
    // How often these happen depends on the machine's pace.
    const byChance = [
      'hangs',
      'ignoredSigterm',
      'timedOut',
      'keptFromReady',
      'tripped',
      'killed',
      'bothKilled',
      'adopted',
    ];
    expect(byChance.filter((name) => !seen[name])).toEqual([]);
  },
);

describe.runIf(canWitness)('with no dispatcher to keep order, the witness sees', () => {
  async function openUnruled() {
    const { folder, launch } = await openDesk();
    const witness = openWitness(folder, { a: [], b: [], child: ['a'] });
    async function run(task, acts = 'finishes') {
      const { child } = launch(['sh', WORKER, '1', 'true']);
      child.stdin.end(`# ${task}\n\n${acts}\n`);
      await new Promise((exited) => child.once('exit', exited));
    }
    return { run, faults: () => witness.judge().faults };
  }

  test.for(['leavesGrandchild', 'leavesDaemon'])('all that follows from a worker that %s', async (act) => {
    const { run, faults } = await openUnruled();
    await run('a', act);
    expect(Object.keys(faults())).toEqual(['leftBehind']);
    await run('b');
    await run('a');
    expect(faults()).toMatchObject({
      overLimit: 'b began with every slot taken',
      overlap: 'a began while its earlier worker lived',
    });
  });

  test.for([
    [['a crashes', 'child'], { outOfOrder: 'child began before a had finished' }],
    [['a', 'child', 'a'], { outOfOrder: 'a began again after child had begun' }],
    [['a blocks', 'a'], { lifted: 'a began while it waited for a human' }],
    [['a asksForReview', 'a'], { lifted: 'a began while it waited for a human' }],
    [['a crashes', 'a', 'b', 'child'], {}],
  ])('in %j the faults %j', async ([runs, expected]) => {
    const { run, faults } = await openUnruled();
    for (const words of runs) await run(...words.split(' '));
    expect(faults()).toEqual(expected);
  });
});
