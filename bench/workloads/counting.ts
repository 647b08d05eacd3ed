import { open } from 'handraise';
import { median } from '../report.js';
import { askRound } from './approval-rounds.js';
import { keepGoing, type Round } from './rounds.js';
import { runSql } from './sql.js';

// What keeping the counts costs a writer: the same rounds, in turns, on a store with the triggers and one without.

const TURNS = 30;
const [home = '', atOnce, url] = process.argv.slice(2);
const uncountedStore = url ? `${url}?namespace=uncounted` : `${home}/uncounted.db`;
const counted = await open({ home, store: url ? `${url}?namespace=counted` : `${home}/counted.db` });
const uncounted = await open({ home, store: uncountedStore });
for (const name of ['count_added', 'count_moved'])
  await runSql(uncountedStore, `DROP TRIGGER ${name} ${url ? 'ON actors' : ''}`);

async function msPerRound(round: Round): Promise<number> {
  const start = performance.now();
  const ran = await keepGoing(round, Number(atOnce), (count) => count < Math.max(50, 2 * Number(atOnce)));
  return (performance.now() - start) / ran;
}

const [withMs, withoutMs]: [number[], number[]] = [[], []];
for (let turn = 0; turn < TURNS; turn++) {
  withMs.push(await msPerRound(askRound(counted)));
  withoutMs.push(await msPerRound(askRound(uncounted)));
}
console.log(JSON.stringify({ withMs: median(withMs), withoutMs: median(withoutMs) }));
await Promise.all([counted.close(), uncounted.close()]);
