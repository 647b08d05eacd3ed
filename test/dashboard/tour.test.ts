import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newRepository } from '../board/repository.js';
import { accessibilityFaults } from './accessibility.js';
import { readAndPress } from './board-support.js';
import { dashboard, inChromium } from './browser.js';
import { fillStore } from './full-store.js';

const EMPTY_SCREENS = [
  ['no-board', 'board', 'Add tasks'],
  ['no-history', 'history', 'Nothing has been decided yet'],
  ['no-agents', 'agents', 'No connected agent is running'],
  ['no-actors', 'actors', 'There are no actors yet'],
];

/** Each screen's name, its address, words that it has once it has loaded, and what to press on the way there. */
const screensOf = ({ items, past, running }) => [
  ['inbox', 'inbox', 'Which branch?'],
  ['approval', `inbox/${items['Make refunds safe to retry']}`, 'idempotencyKey'],
  ['edit', `inbox/${items['Publish the release branch']}`, 'Approve the edit', 'Edit'],
  ['remember', `inbox/${items['Make refunds safe to retry']}`, /any input/i, 'Remember'],
  ['choices', `inbox/${items['Which spelling should the guide use?']}`, 'American'],
  ['question', `inbox/${items['Which branch?']}`, 'Send'],
  ['votes', `inbox/${items['Refund order 18']}`, 'Checked the invoice.'],
  ['unknown', `inbox/${items['Migrate the users']}`, 'It is done'],
  ['blocked', `inbox/${items['Migrate the orders table']}`, 'Unblock'],
  ['review', `inbox/${items['Serve /cart']}`, 'export const cart'],
  ['ended', `inbox/${past.call}`, 'Only the cache.'],
  ['history', 'history', 'Refund order 17'],
  ['history-filters', 'history?by=fay', '1 found'],
  ['past-task', `history/${past.task}`, 'Add a test.'],
  ['board', 'board/shop', 'Document the cart'],
  ['search', 'board/shop?find=orders', 'Migrate the orders table'],
  ['running', `board/shop/${running}`, 'Read 42 carts'],
  ['task', `board/shop/${items['Serve /cart']}`, 'export const cart'],
  ['attempts', `board/shop/${items['Serve /cart']}`, 'Its check', 'Attempts'],
  ['details', `board/shop/${items['Serve /cart']}`, 'Make it wait for', 'Details'],
  ['add-task', 'board/shop?add=task', 'More options'],
  ['add-plan', 'board/shop?add=plan', 'The plan'],
  ['merge', 'board/shop?merge=all', 'Merge 1 task'],
  ['agents', 'agents', 'I mended four links.'],
  ['conches', 'conches', 'critic'],
  ['grants', 'grants', 'npm test'],
  ['actors', 'actors/prompt', 'Run the tests'],
  ['actor', 'actors/errand/17', 'any state'],
  ['built-in-actor', `actors/prompt/${past.refund}`, 'expired'],
  ['no-such-actor', 'actors/errand/18', 'This actor is not in the store'],
  ['more', 'more', 'Every section'],
];

async function tour(device) {
  const repository = newRepository();
  const desk = await dashboard({ phone: device === 'phone', cwd: repository });
  const { page, server, go, heading, shot } = desk;
  const faults = [];
  async function check(name) {
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      if (process.env.SHOTS) await shot(join(process.env.SHOTS, `${name}-${device}-${colorScheme}.png`));
      for (const fault of await accessibilityFaults(page)) faults.push(`${name}, ${colorScheme}: ${fault}`);
    }
  }
  async function visit([name, address, words, control]) {
    await go(`#/${address}`);
    if (control) await readAndPress(page, control);
    await page.getByRole('main').getByText(words).filter({ visible: true }).first().waitFor();
    await check(name);
  }

  await page.goto(server.localUrl);
  await heading('This page needs your token');
  await check('sign-in');
  await page.goto(server.link);
  await heading('Nobody needs you');
  await check('no-inbox');
  for (const screen of EMPTY_SCREENS) await visit(screen);
  for (const screen of screensOf(await fillStore(desk, repository))) await visit(screen);
  await server.kill();
  await page.getByText('This page may be out of date').waitFor();
  await check('stopped');
  return faults;
}

// With SHOTS=FOLDER, this leaves a picture of each screen there.
inChromium(() => {
  test.for(['phone', 'desktop'])(
    'every screen is accessible on a %s, in light and dark',
    { timeout: 300_000 },
    async (device) => {
      expect(await tour(device)).toEqual([]);
    },
  );
});
