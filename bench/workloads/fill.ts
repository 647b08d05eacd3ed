import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { open } from 'handraise';
import { requestNumber } from './approval-rounds.js';
import { keepGoing } from './rounds.js';

const [home = '', prompts, journalRows] = process.argv.slice(2);
const store = `${home}/handraise.db`;

const hr = await open({ home, store });
const raise = async (n: number) => {
  await hr.session(`agent-${n % 10_000}`).raise({ ...requestNumber(n), expiresIn: '1d' });
};
await keepGoing(raise, 100, (ran) => ran < Number(prompts));
await hr.close();

// The rest of the journal is copies of those entries. Earning each would take minutes.
const db = new Database(store);
const count = (table: string) => Number(db.prepare(`SELECT count(*) FROM ${table}`).pluck().get());
const copy = db.prepare(`
  INSERT INTO journal (at, kind, id, session, event, from_state, to_state, by, detail)
  SELECT at, kind, id, session, event, from_state, to_state, by, detail FROM journal LIMIT ?`);
while (count('journal') < Number(journalRows)) copy.run(Number(journalRows) - count('journal'));
assert.equal(count(`actors WHERE state LIKE 'pending%'`), Number(prompts));
db.close();
console.log(JSON.stringify({ fileMb: statSync(store).size / 1e6 }));
