import { expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { ALONE_MS, ARMING_MS, PAUSE_MS } from '../../src/text/keystrokes.js';
import { ask, ITEMS } from '../support/inbox-items.js';
import { sentences } from '../support/prose.js';
import { openRuntime } from '../support/runtime.js';
import { dashboard, inChromium } from './browser.js';

const SEED = 20;

/** A page whose time passes only when the test says so, and the list of all that it has sent. */
async function stillPage(device = {}) {
  const desk = await dashboard(device);
  const { page, server, loaded } = desk;
  const sent = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.url().split('/').at(-1)));
  await page.clock.install();
  await page.goto(server.link);
  await page.getByText('Nobody needs you').waitFor();
  const now = (await page.evaluate('Date.now()')) + 5000;
  await page.clock.pauseAt(now);
  // Only timers go on. If the date ran ahead too, the page would take the server for silent, and disarm its buttons.
  await page.clock.setFixedTime(now);
  const pass = (ms) => page.clock.runFor(ms);
  /** Lets time pass until it is there, in steps too short to arm what comes with it. */
  const until = (locator) =>
    expect
      .poll(async () => (await locator.count()) || (await loaded(), await pass(ARMING_MS / 2 - 1), 0), {
        timeout: 30_000,
        interval: 0,
      })
      .toBeGreaterThan(0);
  const opens = async (title) => {
    await until(desk.row(title));
    await desk.row(title).click();
    await until(page.getByRole('article').getByRole('heading', { name: title }));
    await until(page.getByRole('group', { name: 'Answers' }).getByRole('button', { disabled: false }));
  };
  return { ...desk, sent, pass, until, opens };
}

const middleOf = async (locator) => {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
};

inChromium(() => {
  test('typed sentences answer nothing at any kind of item, and are the reply to a free question', async () => {
    const { hr, home, page, sent, pass, opens } = await stillPage();
    const asker = await openRuntime({ home, clock: systemClock, config: { prompts: { notRunAfter: 1 } } });
    const type = async (text) => {
      const [first, ...rest] = text;
      await page.keyboard.type(first);
      await pass(ALONE_MS - 1);
      await page.keyboard.type(rest.join(''));
      await page.keyboard.press('Enter');
    };
    const ownWords = {
      approval: ['make', 'yes', 'Nope', 'edit'],
      choice: ['12', '2 of', 'no'],
      unknown: ['done', 'try'],
      notRun: ['no'],
      blocked: ['use it', 'Use'],
      review: ['yes', 'check'],
    };

    await ITEMS.approval(hr, 'Above');
    await ITEMS.approval(hr, 'Below');
    await opens('Below');
    const address = page.url();
    await type('make');
    await pass(PAUSE_MS);
    expect(await page.evaluate('location.href'), 'The k of "make" is no move').toBe(address);

    for (const [index, [kind, words]] of Object.entries(ownWords).entries()) {
      await ITEMS[kind](asker.hr, `Item ${kind}`);
      for (const text of [...words, ...sentences(SEED + index, 2).map((each) => each.text)]) {
        await opens(`Item ${kind}`);
        // Even a button with the focus takes no space or Enter of a sentence.
        await page.getByRole('group', { name: 'Answers' }).getByRole('button').first().focus();
        await type(text);
        await pass(PAUSE_MS);
        expect(sent, `"${text}" at ${kind}`).toEqual([]);
      }
    }

    for (const text of ['main please', 'the release branch', 'no', 'just that']) {
      const id = await ask(hr, { title: `Branch, for ${text}?` });
      await opens(`Branch, for ${text}?`);
      await type(text);
      expect(await hr.prompts.wait(id)).toMatchObject({ answer: text });
    }
  });

  test('Space, a held Enter, a shortcut, a word typed over and the Enter of an input method answer nothing', async () => {
    const { hr, page, sent, pass, until, opens, button } = await stillPage();
    const { keyboard } = page;
    const named = (name) => page.getByRole('button', { name, exact: true });
    const long = { tool: 'Bash', input: { command: 'echo\n'.repeat(40) } };
    for (const title of ['Clicked', 'Focused']) {
      await hr.session('agent').raise({ title, ...long });
      await opens(title);
      if (title === 'Focused') await named('Approve').focus();
      else await page.mouse.click(...(await middleOf(named('Approve'))));
      for (let time = 0; time < 3; time++) {
        await keyboard.press('Space');
        await until(button('Approve'));
      }
    }

    for (const key of ['Control+y', 'Alt+y', 'Meta+y']) await keyboard.press(key);
    await pass(PAUSE_MS);
    for (const key of [...Array.from('hello'), ...Array(5).fill('Backspace'), 'y', 'Enter']) {
      await keyboard.press(key);
      await pass(450);
    }
    await pass(PAUSE_MS);
    expect(sent).toEqual([]);
    await keyboard.press('y');
    await page.getByText('Enter does it now').waitFor();
    await keyboard.press('Escape');
    await pass(PAUSE_MS);

    await named('Remember').focus();
    await keyboard.down('Enter');
    await until(button('Any input, always'));
    await named('Any input, always').focus();
    await keyboard.down('Enter');
    await keyboard.up('Enter');
    await keyboard.press('Escape');

    await until(button('Deny with a reason'));
    await button('Deny with a reason').click();
    await until(button('Deny'));
    const input = await page.context().newCDPSession(page);
    await input.send('Input.imeSetComposition', { text: 'だめ', selectionStart: 2, selectionEnd: 2 });
    await input.send('Input.dispatchKeyEvent', {
      type: 'rawKeyDown',
      key: 'Enter',
      windowsVirtualKeyCode: 229,
    });
    await input.send('Input.insertText', { text: '駄目' });
    await pass(PAUSE_MS);
    expect(sent).toEqual([]);

    await keyboard.press('Enter');
    await expect.poll(() => hr.prompts.list({ state: 'denied' })).toMatchObject([{ reason: '駄目' }]);
  });

  test('no run of taps gets through a menu, and none lands on a button that has just changed or moved', async () => {
    const { hr, page, server, sent, pass, until, opens, button } = await stillPage({ phone: true });
    for (const tool of ['first', 'second']) {
      const { id } = await hr.session('agent').raise({ title: tool, tool, input: 1 });
      await hr.prompts.approve(id, { remember: 'always' });
    }
    await ITEMS.approval(hr, 'List');
    await opens('List');
    await button('Remember').tap();
    const anyInput = await middleOf(page.getByRole('button', { name: 'Any input, always' }));
    for (let tap = 0; tap < 4; tap++) {
      await pass(450);
      await page.touchscreen.tap(...anyInput);
    }

    await page.goto(`${server.localUrl}/#/grants`);
    await until(button('Revoke'));
    const revoke = await middleOf(button('Revoke').first());
    await hr.grants.revoke((await hr.grants.list())[0].id);
    await until(page.locator('.grant').first().getByText('second'));
    await page.touchscreen.tap(...revoke);

    const { turn } = await hr.conch().acquire('narrator');
    await hr.conch().enqueue('critic');
    await page.goto(`${server.localUrl}/#/conches`);
    await until(button('End the turn'));
    const endTurn = await middleOf(button('End the turn'));
    await turn.release();
    await until(page.getByText('is about to speak'));
    await page.touchscreen.tap(...endTurn);
    await page.getByText('Too late: that had just changed').waitFor();
    expect(sent).toEqual([]);

    // Now the page has yet to hear of the change, and the chart must refuse.
    await page.route('**/bump', async (route) => {
      await hr.conch().enqueue('poet');
      await hr.conch().bump();
      await route.continue();
    });
    await until(button('End the turn'));
    await button('End the turn').tap();
    await page.getByText('Too late: what you saw is over').waitFor();
    expect((await hr.conch().status()).holder).toMatchObject({ session: 'poet' });

    await page.unroute('**/bump');
    await hr.conch().enqueue('singer');
    await until(page.getByText('singer'));
    await until(button('End the turn'));
    await page.touchscreen.tap(...endTurn);
    await until(page.locator('.holder').getByText('singer'));
    await page.touchscreen.tap(...endTurn);
    expect(await page.getByText('that had just changed').count()).toBe(0);
    expect(sent).toEqual(['bump', 'bump']);

    // One turn, and two waits.
    await hr.conch('a-stage').acquire('actor');
    const wait = (title) => hr.session('actor').raise({ title, conch: 'a-stage' });
    const waits = [await wait('First?'), await wait('Second?')];
    const answer = ({ id }) => page.locator(`.holder a[href$="${id}"]`);
    await until(answer(waits[0]));
    await until(button('Clear by force'));
    const clear = await middleOf(button('Clear by force'));
    await hr.prompts.approve(waits[0].id);
    await until(answer(waits[1]));
    await page.touchscreen.tap(...clear);
    await page.getByText('that had just changed').waitFor();
    expect(sent).toEqual(['bump', 'bump']);
  });

  test('twelve answers by key leave the next item in view, and "Go on" skips nothing', async () => {
    const { hr, page, pass, until, opens, row, button, heading } = await stillPage();
    const ids = [];
    for (let number = 0; number < 22; number++)
      ids.push((await hr.session('agent').raise({ title: `Step ${number}.` })).id);
    await opens('Step 0.');
    for (let number = 0; number < 12; number++) {
      await until(button('Approve'));
      await page.keyboard.type('y');
      await (number % 2 ? page.keyboard.press('Enter') : pass(ALONE_MS));
      await heading(`Step ${number + 1}.`);
    }
    expect((await row('Step 12.').boundingBox()).y).toBeLessThan(700);
    await pass(PAUSE_MS);
    expect(await row('Gone').count()).toBe(0);

    await opens('Step 15.');
    for (const id of ids.slice(12, 16).toReversed()) await hr.prompts.deny(id);
    await until(row('Step 12.').filter({ hasText: 'Gone' }));
    await until(button('Go on'));
    await button('Go on').click();
    await heading('Step 16.');
  });
});
