// Takes turns until its input ends, and tells the witness of each step. See processes/conch-witness.ts.
import { appendFileSync } from 'node:fs';
import { setImmediate as nextTick, setTimeout as pause } from 'node:timers/promises';
import { open } from '../../src/index.js';
import { dice } from '../support/dice.js';
import { options, say } from '../support/inside-program.js';

const { home, witness, name, seed, diesOnceIn, cheat } = options;
const roll = dice(`${seed}/${name}`);
const testify = (step) => appendFileSync(witness, `${name} ${step}\n`);

const hr = await open({ home });
const conch = hr.conch();
// A first acquire has this process to identify before it can ask. No later one does any I/O first.
await hr.conch(name).withTurn(name, () => {});

/** A runtime commits its commands in order, so when this idle one is through, so is all that came before. */
async function untilCommitted() {
  await nextTick();
  await hr.prompts.deny('no such prompt');
}

async function takeTurn() {
  const manner = ['cancels', 'timesOut'][roll(12)] ?? 'stays';
  const cancellation = new AbortController();
  const wait = manner === 'timesOut' ? roll(40) : '1d';

  testify(manner === 'timesOut' ? 'asksBriefly' : 'asks');
  const acquiring = conch.acquire(name, { wait, signal: cancellation.signal, skip: cheat === 'skips' });
  const cancel = () => {
    testify('cancels');
    cancellation.abort();
  };
  const timer = manner === 'cancels' ? setTimeout(cancel, roll(40)) : undefined;
  await untilCommitted();
  testify('arrived');
  if (cheat === 'pushesIn') await conch.give(name);

  const { turn } = await acquiring;
  clearTimeout(timer);
  if (!turn) return testify('refused');

  testify('begins');
  const dies = diesOnceIn !== undefined && roll(diesOnceIn) === 0;
  say({ dies });
  if (dies) {
    testify('killed');
    process.kill(process.pid, 'SIGKILL');
  }
  await (roll(4) === 0 ? pause(1) : nextTick());
  testify('ends');
  await turn.release();
}

process.stdin.resume();
while (!process.stdin.readableEnded) await takeTurn();
