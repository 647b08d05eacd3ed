import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { open } from '../../src/index.js';
import { dashboard, inChromium } from './browser.js';

const wizard = (first) =>
  createMachine({
    id: 'wizard',
    initial: 'filling',
    states: {
      filling: {
        initial: first,
        states: {
          [first]: { on: { next: 'address' } },
          address: { on: { send: '#wizard.waitingForTheirAnswer' } },
        },
      },
      waitingForTheirAnswer: { on: { reset: '#wizard' } },
    },
  });

/** Whether the lit box is all within the frame, with nothing but the chart on top of it. */
const litIsInSight = (page) =>
  page.locator('.lit:not(.compound)').evaluate((box) => {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    return [left + 4, right - 4].every((x) =>
      [top + 4, bottom - 4].every((y) => document.elementFromPoint(x, y)?.closest('.canvas')),
    );
  });

inChromium(() => {
  test('a chart opens at its top-level states, opens further by touch and by key, and follows a migration', async () => {
    const { hr, home, page, server, go, button, accessible } = await dashboard({ phone: true });
    const visit = (...path) => go(`#/actors/${path.join('/')}`);
    const lit = (state) => page.locator(`.lit[data-state="${state}"]:not(.compound)`).waitFor();
    const states = () =>
      page.locator('.box[data-state]').evaluateAll((all) => all.map(({ dataset }) => dataset.state));
    const earlier = await open({ home });
    await earlier.actors(wizard('name')).get('1');
    await earlier.close();
    await page.goto(server.link);
    await page.getByText('Nobody needs you').waitFor();
    // As on a machine that has no Helvetica, and takes a wider font.
    await page.evaluate(() => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync('svg text { font-family: monospace !important; letter-spacing: 2px }');
      document.adoptedStyleSheets = [sheet];
    });

    await visit('wizard', '1');
    await lit('wizard.filling');
    expect(await states()).toEqual(['wizard.filling', 'wizard.waitingForTheirAnswer', 'restart of wizard']);
    const name = await page.locator('svg text', { hasText: 'waitingForTheirAnswer' }).boundingBox();
    const box = await page.locator('[data-state="wizard.waitingForTheirAnswer"]').boundingBox();
    expect(name.x + name.width).toBeLessThan(box.x + box.width);

    await button('States in filling').tap();
    await lit('wizard.filling.name');
    await accessible();
    await button('States in filling').focus();
    await page.keyboard.press('Enter');
    await lit('wizard.filling');
    await page.keyboard.press('Space');
    await lit('wizard.filling.name');

    const later = await open({ home });
    const migrate = ({ context }) => ({ value: { filling: 'who' }, context });
    await later.actors(wizard('who'), { version: 2, migrate }).migrateAll();
    await later.close();
    await page.getByRole('img', { name: 'in filling, who' }).waitFor();

    await hr.actors(createMachine({ id: 'counter', on: { add: {} } })).get('1');
    await visit('counter', '1');
    await lit('counter');

    const { id } = await hr.session('agent').raise({ title: 'May I?' });
    await hr.prompts.deny(id);
    await visit('prompt', id);
    await lit('prompt.denied');
    expect(await litIsInSight(page)).toBe(true);
  });
});
