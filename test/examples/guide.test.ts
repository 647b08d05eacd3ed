import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { transformSync } from 'rolldown/utils';
import { beforeAll, expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';

const guide = readFileSync('docs/guide.md', 'utf8');
const [guarding, charting] = guide.split('## Make it a statechart');
const blocks = (language, part = guarding) =>
  Array.from(part.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm')), ([, code]) => code);

// The program imports the built package, as a user's does.
beforeAll(() => void execFileSync(process.execPath, ['scripts/build-if-stale.js']), 60_000);

/** A project with the guide's last program in it. */
async function openShop() {
  const desk = await openDesk();
  mkdirSync(join(desk.folder, 'node_modules'));
  symlinkSync(process.cwd(), join(desk.folder, 'node_modules', 'handraise'));
  symlinkSync(resolve('node_modules/xstate'), join(desk.folder, 'node_modules', 'xstate'));
  writeFileSync(join(desk.folder, 'refund.mjs'), blocks('ts').at(-1));
  const start = (args, env = {}) => {
    const run = desk.launch([process.execPath, 'refund.mjs', ...args.split(' ')], env);
    return { ...run, promptId: async () => (await run.says('stdout', /an answer to (\w+)\n/))[1] };
  };
  return {
    ...desk,
    start,
    /** Runs the program to its end, and requires the very output that the guide shows under that command. */
    async expectAsShown(args, status) {
      const { stdout } = await start(args).ended;
      expect(stdout).toContain(`status: '${status}'`);
      expect(guide).toContain(`$ node refund.mjs ${args}\n${stdout}`);
    },
    ledger: () => readFileSync(join(desk.folder, 'ledger.txt'), 'utf8'),
  };
}

/** The first program of that part of the guide, with its changes made. */
function grow(part) {
  const side = (diff, without) =>
    diff.replaceAll(new RegExp(`^[${without}].*\\n`, 'gm'), '').replaceAll(/^./gm, '');
  return blocks('diff', part).reduce(
    (program, diff) => program.replace(side(diff, '+'), () => side(diff, '-')),
    blocks('ts', part)[0],
  );
}

test("the guide's changes turn its first program into its last", () => {
  const grown = grow(guarding);
  expect(grown).not.toBe(blocks('ts')[0]);
  expect(grown).toBe(blocks('ts').at(-1));
});

test("the guide's program, killed while it waits, finds its prompt again and pays once", async () => {
  const shop = await openShop();
  const run = shop.start('18');
  const id = await run.promptId();
  run.signalJob('SIGKILL');
  await run.ended;
  await shop.handraise('approve', id);

  await shop.expectAsShown('18', 'succeeded');
  await shop.expectAsShown('18', 'succeeded');
  expect(shop.ledger()).toBe('order 18 by card\n');
});

test("the guide's program, killed as it pays, is unknown until a human settles it", async () => {
  const shop = await openShop();
  const run = shop.start('19', { CRASH: '1' });
  const id = await run.promptId();
  await shop.handraise('approve', id);
  await run.ended;

  await shop.expectAsShown('19', 'unknown');
  await shop.handraise('settle', id, '--as', 'done');
  await shop.expectAsShown('19', 'succeeded');
  expect(shop.ledger()).toBe('order 19 by card\n');
});

test("the guide's rules allow a voucher and deny cash", async () => {
  const shop = await openShop();
  writeFileSync(join(shop.home, 'config.yaml'), blocks('yaml')[0]);

  await shop.expectAsShown('20 voucher', 'succeeded');
  await shop.expectAsShown('21 cash', 'denied');
  expect(shop.ledger()).toBe('order 20 by voucher\n');
});

test("the guide's statechart waits with no process, drafts once, and withdraws its prompt", async () => {
  const shop = await openShop();
  // Its types are stripped beforehand, since tsx triples a start.
  writeFileSync(join(shop.folder, 'chart.mjs'), transformSync('chart.mts', grow(charting)).code);
  async function expectAsShown(args, state) {
    const { stdout } = await shop.launch([process.execPath, 'chart.mjs', ...args.split(' ')]).ended;
    expect(stdout).toContain(state);
    expect(charting).toContain(`$ npx tsx chart.mts ${args}\n${stdout}`);
    return stdout;
  }

  await expectAsShown('31', 'paying');
  await shop.handraise('approve', (await shop.hr.inbox())[0].id);
  expect(await expectAsShown('31', 'paid')).toBe('paid\n');
  await expectAsShown('32', 'paying');
  await expectAsShown('32 withdraw', 'refused');
  expect(await shop.hr.inbox()).toEqual([]);
  expect(shop.ledger()).toBe('order 31: Sorry about order 31.\n');
});
