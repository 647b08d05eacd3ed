// Guards one call, whose effect is a line in the witness file. With `hold`, the call lasts until stdin ends.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { open } from '../../src/index.js';
import { options, reach, say } from '../support/inside-program.js';

const { home, witness, hold, adoptChild } = options;
const hr = await open({ home });

function onOpen({ id, replayed }) {
  reach('raised');
  say({ id, replayed });
}

async function deploy(_input, call) {
  reach('claimed');
  appendFileSync(witness, `${process.pid}\n`);
  reach('tookEffect');
  // The child lives until the test closes descriptor 3, whatever becomes of this process.
  if (adoptChild) await call.adopt(spawn('cat', { stdio: [3, 'ignore', 'inherit'] }).pid);
  if (hold) {
    say({ running: true });
    await once(process.stdin.resume(), 'end');
  }
  return { ranIn: process.pid };
}

const guarding = hr.session('agent').guard({ tool: 'deploy', key: 'deploy', onOpen }, deploy);
reach('requested');
const outcome = await guarding;
reach('resultStored');
say(outcome);
