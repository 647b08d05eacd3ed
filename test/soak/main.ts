import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { build } from 'rolldown';
import { commandLine } from '../../rolldown.config.js';
import { open } from '../../src/index.js';
import { buildFolder } from '../support/build-folder.js';
import { printCounts, wholeNumber } from '../support/script.js';
import { soak } from './soak.js';

const script = new Command('npm run soak --')
  .description('Kills real processes at random while they work on one store.')
  .option('--kills <count>', 'how many', wholeNumber(1), 200)
  .option(
    '--seed <number>',
    'for every choice, though not for the timing; by default a random one',
    wholeNumber(0),
  )
  .option('--store <path-or-url>', 'an empty store; by default a scratch SQLite file')
  .parse();
const { kills, seed = randomInt(2 ** 30), store } = script.opts();

const home = mkdtempSync(join(tmpdir(), 'handraise-soak-'));
const removeHome = () => rmSync(home, { recursive: true, force: true });

async function checkStore() {
  if (store === ':memory:') throw new Error('Processes cannot share :memory:. Give a file or a URL.');
  const hr = await open({ home, store });
  const lastSeq = await hr.lastSeq().finally(() => hr.close());
  if (lastSeq > 0)
    throw new Error('That store is in use, and the soak approves all that it finds. Give an empty one.');
}

if (store !== undefined) await checkStore().catch((error) => (removeHome(), script.error(error.message)));

const { dir, remove } = buildFolder();
process.on('exit', remove);
const program = join(dir, 'agent.mjs');
await build({
  ...commandLine,
  input: 'test/programs/soak-agent.ts',
  output: { dir, entryFileNames: 'agent.mjs', chunkFileNames: '[name]-[hash].mjs' },
});

console.log(`Killing ${kills} processes, with seed ${seed}.`);
const { broken, reached } = await soak({ program, home, store, kills, seed });
printCounts(reached);
if (broken) {
  console.log(`Broken: ${broken.promise}. ${broken.how}\nThe witness's notebook is kept in ${home}.`);
  process.exitCode = 1;
} else {
  console.log(`Every promise held through ${reached.kills} kills, in ${process.uptime().toFixed(0)} s.`);
  removeHome();
}
