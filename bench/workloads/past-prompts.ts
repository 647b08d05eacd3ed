import assert from 'node:assert/strict';
import { open } from 'handraise';
import { virtualClock } from 'handraise/testing';
import { keepGoing } from './rounds.js';
import { runSql } from './sql.js';

const EARNED = 500;
const PEOPLE = ['ada', 'fay', 'lee'];
const COPY_EVERY_MS = 3_600_000;

/** Only the oldest prompt has this in its command. */
export const OLDEST = 'Zürich-ledger';

const source = (n: number) =>
  Array.from({ length: 10 }, (_, line) => `  const part${line} = await load${n}(order.items[${line}]);`).join(
    '\n',
  );

/** As a coding agent's: four in five are commands, and the rest are edits of 1 kB. */
const callNumber = (n: number): { tool: string; input: Record<string, string> } =>
  n % 5
    ? {
        tool: 'Bash',
        input: { command: `npm test -- orders/refund-${n}.test.ts`, description: 'Run the tests' },
      }
    : {
        tool: 'Edit',
        input: { file_path: `/app/orders/${n}.ts`, old_string: source(n), new_string: source(n + 1) },
      };

/** Fills an empty store with calls that were approved and have run, over the last days. */
export async function fillWithPastPrompts(home: string, store: string, count: number): Promise<void> {
  const copies = Math.ceil(count / EARNED) - 1;
  const clock = virtualClock(Date.now() - (copies + 1) * COPY_EVERY_MS);
  const hr = await open({ home, store, clock });
  const run = async (n: number, call = callNumber(n)) => {
    const onOpen = ({ id }: { id: string }) => hr.prompts.approve(id, { by: PEOPLE[n % PEOPLE.length] });
    const outcome = await hr.session(`agent-${n % 20}`).guard({ onOpen, key: n, ...call }, () => 'done');
    assert.equal(outcome.status, 'succeeded');
  };
  await run(-1, { tool: 'Bash', input: { command: `rm -rf ${OLDEST}`, description: 'Tidy up' } });
  const first = await hr.lastSeq();
  await keepGoing(run, 50, (ran) => ran < EARNED);
  const step = (await hr.lastSeq()) - first;
  await hr.close();

  // The rest are copies of those rows, an hour apart. Earning each would take minutes.
  const each = `WITH RECURSIVE copy (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${copies})`;
  const [at, later] = [clock.now(), `CAST(n AS bigint) * ${COPY_EVERY_MS}`];
  await runSql(
    store,
    `${each} INSERT INTO actors SELECT created_seq + n * ${step}, changed_seq + n * ${step}, kind, id || n, version, state,
       session, key || n, group_name, rank, lane, due_at, timers, replace(snapshot, '${at}', CAST(${at} + ${later} AS text))
     FROM copy CROSS JOIN (SELECT * FROM actors WHERE created_seq > ${first}) earned ORDER BY 1;
     ${each} INSERT INTO payloads SELECT actor + n * ${step}, name, text
     FROM copy CROSS JOIN (SELECT * FROM payloads WHERE actor > ${first}) earned ORDER BY 1;
     ${each} INSERT INTO journal SELECT seq + n * ${step}, ${store.startsWith('postgres:') ? 'stamp,' : ''} at + ${later},
       kind, id || n, session, event, from_state, to_state, by, detail
     FROM copy CROSS JOIN (SELECT * FROM journal WHERE seq > ${first}) earned ORDER BY 1`,
  );
}
