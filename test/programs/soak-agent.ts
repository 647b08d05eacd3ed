import { systemClock as clock } from '../../src/adapters/os/system-clock.js';
import { open } from '../../src/index.js';
import { dice } from '../support/dice.js';
import { options, say } from '../support/inside-program.js';
import { acts, themes } from '../workload/acts.js';
import { Agent, pick } from '../workload/agent.js';
import { windUp } from '../workload/wind-up.js';
import { openNotebook } from '../soak/notebook.js';
import { terms } from '../soak/terms.js';

const ERA_MS = 1500;

const { name, seed, home, notebook, command, windsUp, restBeats, theme, ripeAt = { notes: 0 } } = options;
const { note } = openNotebook(notebook);
const roll = dice(`${seed}/${name}`);

let notes = 0;

/** Says when it has done enough to be killed. */
function noteAndRipen(fields) {
  note(name, fields);
  if (notes++ === ripeAt.notes || (fields.begins && fields.verb === ripeAt.verb)) say('ripe');
}

// The store comes by the environment, since a URL may hold a password.
const hr = await open({ home, config: terms.config, onWarning: (warning) => agent.warn(warning) });
const agent = new Agent({
  hr,
  name,
  clock,
  terms,
  command,
  note: noteAndRipen,
  era: () => Math.floor(Date.now() / ERA_MS),
  // Nothing here makes the store fail.
  expectsStoreFaults: false,
});

// Its input ends when the kills are over, or if the soak itself dies.
let isStopping = false;
process.stdin.on('end', () => (isStopping = true)).resume();

async function keepAt(names) {
  while (!isStopping) {
    const act = pick(roll, names);
    await agent.perform(act, acts[act], roll);
    await agent.pause(roll(restBeats + 2));
  }
}

if (windsUp) await agent.perform('windUp', windUp, roll);
else await Promise.all(Object.keys(themes).map((own) => keepAt(themes[theme ?? own])));
await agent.perform('close', () => hr.close());
process.exit();
