import { join } from 'node:path';
import { onTestFinished, test } from 'vitest';
import { setScene } from '../../scripts/screenshot/scene.js';
import { open } from '../../src/index.js';
import { Handraise } from '../../src/internal.js';
import { errandMachine } from '../fixtures/errand.js';
import { dashboard, inChromium } from './browser.js';

/** Something in every section. */
async function fill({ hr, home }) {
  await setScene(hr);
  const { id } = await hr
    .session('release')
    .raise({ title: 'Run the tests', tool: 'Bash', input: { command: 'npm test' } });
  await hr.prompts.approve(id, { remember: 'always' });
  await hr.conch().acquire('narrator');
  await hr.conch().enqueue('critic');

  const sessions = Handraise.agentSessionsOf(hr);
  const agent = (name) => ({
    agent: name,
    conversation: 'a',
    pid: process.pid,
    project: '/srv/shop',
    repository: '/srv/shop',
    branch: 'cart',
  });
  await sessions.report(agent('codex'), { type: 'turnEnded', lastWords: 'I mended four links.' });
  const [{ id: prompt }] = await hr.inbox();
  await sessions.report(agent('claude'), { type: 'waitBegan', wait: { id: '1', for: 'permission', prompt } });

  const program = await open({ home, onWarning: () => {} });
  onTestFinished(() => program.close());
  const count = () => {
    throw new Error('The abacus is missing a bead.');
  };
  const errands = program.actors(errandMachine({ fetch: () => new Promise(() => {}), count }));
  const errand = await errands.get('17', { input: { title: 'Post' } });
  for (const type of ['delegate', 'hurry']) await errand.send({ type });
  return { decided: id };
}

/** Each screen's name, its address, and words that it has once it has loaded. */
const screensOf = ({ decided }) => [
  ['agents', 'agents', 'I mended four links.'],
  ['conches', 'conches', 'critic'],
  ['grants', 'grants', 'npm test'],
  ['actors', 'actors/prompt', 'Run the tests'],
  ['actor', 'actors/errand/17', 'The abacus is missing a bead.', '.lit'],
  ['prompt-actor', `actors/prompt/${decided}`, 'raise', '.lit'],
  ['gone-actor', 'actors/errand/18', 'This actor is not in the store'],
  ['more', 'more', 'Every section'],
];

inChromium(() => {
  // With SHOTS=FOLDER, it leaves a picture of each screen there.
  test.for(['phone', 'desktop'])(
    'every screen is accessible on a %s, in light and dark',
    { timeout: 240_000 },
    async (device) => {
      const desk = await dashboard({ phone: device === 'phone' });
      const { page, server, accessible, shot } = desk;
      const check = async (name) => {
        for (const colorScheme of ['light', 'dark']) {
          await page.emulateMedia({ colorScheme });
          if (process.env.SHOTS) await shot(join(process.env.SHOTS, `${name}-${device}-${colorScheme}.png`));
          await accessible();
        }
      };
      await page.goto(server.localUrl);
      await desk.heading('This page needs your token');
      await check('sign-in');
      await page.goto(server.link);
      await desk.heading('Nobody needs you');
      await check('empty-inbox');

      for (const [name, address, words, selector = 'main'] of screensOf(await fill(desk))) {
        await page.goto(`${server.localUrl}/#/${address}`);
        await page.getByRole('main').getByText(words).filter({ visible: true }).first().waitFor();
        await page.locator(selector).first().waitFor();
        await check(name);
      }
      await server.kill();
      await page.getByText('This page may be out of date').waitFor();
      await check('stopped');
    },
  );
});
