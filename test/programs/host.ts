import { appendFileSync, readlinkSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { open } from '../../src/index.js';
import { options, say } from '../support/inside-program.js';

// One of several hosts that all make the same calls, share a conch, and work one board.
const { name, home, store, witness, rounds } = options;
const note = (line) => appendFileSync(witness, `${line}\n`);
const hr = await open({ home, store, onWarning() {} });
say({ pid: process.pid, pidNamespace: readlinkSync('/proc/self/ns/pid') });

const done = new AbortController();
const handler = ({ task }) => note(`task ${task.title}`);
const working = hr.board().work({ handler, concurrency: 3, signal: done.signal });

const values = [];
for (let round = 0; round < rounds; round++) {
  const pay = () => (note(`call ${round}`), name);
  values.push((await hr.session('shared').guard({ tool: 'pay', input: { round }, key: round }, pay)).value);
  await hr.conch().withTurn(name, async () => {
    note(`begins ${name}`);
    await hr.board().add({ title: `${name}-${round}` });
    await nextTurn();
    note(`ends ${name}`);
  });
}
await hr.board().work({ handler, drain: true });
say({ values });
// Stopping sooner would interrupt a task of a slower host's, which would then rightly run again.
process.stdin.once('data', async () => {
  done.abort();
  await working;
  await hr.close();
  process.stdin.destroy();
});
