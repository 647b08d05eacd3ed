import assert from 'node:assert/strict';
import { open } from 'handraise';
import { median } from '../report.js';
import { guardRound, requestNumber, sessionFor } from './approval-rounds.js';
import { keepGoing } from './rounds.js';
import { runSql } from './sql.js';

// Of every ten prompts, nine have run their calls and one waits. So the actors grow with the journal.

const [home = '', journalRows, url] = process.argv.slice(2);
const PROMPTS = 270;
const SAMPLES = 200;

async function filled(name: string, copies: number) {
  const store = url ? `${url}?namespace=${name}` : `${home}/${name}.db`;
  const maker = await open({ home, store });
  const run = guardRound(maker);
  const round = async (n: number) => {
    await (n % 10 ? run(n) : sessionFor(maker, n).raise({ ...requestNumber(n), expiresIn: '1d' }));
  };
  await keepGoing(round, 10, (ran) => ran < PROMPTS);
  const head = await maker.lastSeq();
  await maker.close();

  // The rest are copies of those rows. Earning each would take many minutes.
  const each = `WITH RECURSIVE copy (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${copies})`;
  const stamp = url ? 'stamp,' : '';
  if (copies > 0) {
    await runSql(
      store,
      `${each} INSERT INTO actors SELECT created_seq + n * ${head}, changed_seq + n * ${head}, kind, id || n, version,
         state, session, key || n, group_name, rank, lane, due_at, timers, snapshot FROM copy, actors;
       ${each} INSERT INTO journal SELECT seq + n * ${head}, ${stamp} at, kind, id || n, session, event, from_state,
         to_state, by, detail FROM copy, journal`,
    );
  }
  const hr = await open({ home, store });
  const { states, lastSeq } = await hr.stats();
  assert.equal(states.prompt?.succeeded, (copies + 1) * PROMPTS * 0.9);
  return { hr, lastSeq, actors: (copies + 1) * PROMPTS, times: Array<number>() };
}

const small = await filled('small', 0);
const large = await filled('large', Math.ceil(Number(journalRows) / small.lastSeq) - 1);
for (let sample = 0; sample < SAMPLES; sample++) {
  for (const { hr, times } of [small, large]) {
    const start = performance.now();
    await hr.stats();
    times.push(performance.now() - start);
  }
}
console.log(
  JSON.stringify({ smallMs: median(small.times), largeMs: median(large.times), actors: large.actors }),
);
await Promise.all([small.hr.close(), large.hr.close()]);
