import { expect, test } from 'vitest';
import { ask, ITEMS } from '../support/inbox-items.js';
import { dashboard, inChromium } from './browser.js';

/** Whether all of it is on the screen, with nothing over its middle. */
const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const hit = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return top >= 0 && bottom <= innerHeight && element.contains(hit);
  });

inChromium(() => {
  test("drafts outlast another row, another section and a reload, and an edit's fault is in view", async () => {
    const { hr, page, server, go, row, button, heading, accessible } = await dashboard();
    const question = await ask(hr, { title: 'Branch?' });
    const input = { sum: 5, note: 'line\n'.repeat(30) };
    const schema = { properties: { sum: { maximum: 100 } } };
    const refund = await hr.session('agent').raise({ title: 'Refund', tool: 'refund', input, schema });
    await page.goto(server.link);
    await button('Send').waitFor();
    await page.context().grantPermissions(['clipboard-write']);
    await page.evaluate("navigator.clipboard.writeText('the release')");
    await page.keyboard.press('ControlOrMeta+v');
    await accessible();

    await row('Refund').click();
    await heading('Refund');
    await page.locator('.end').scrollIntoViewIfNeeded();
    await button('Edit').click();
    const [sum, alert] = [page.getByLabel('sum'), page.getByRole('article').getByRole('alert')];
    await sum.fill('1e999');
    await page.getByLabel('note').press('Control+End');
    await page.keyboard.press('Control+Enter');
    await alert.getByText('The number 1e999 is too large').waitFor();
    expect([await isInView(alert), await isInView(sum)]).toEqual([true, true]);
    await accessible();
    await sum.fill('500');
    expect(await alert.textContent()).toBe('');
    await page.keyboard.press('Control+Enter');
    await alert.getByText('must be <= 100').waitFor();
    await sum.fill('50');

    await go('#/grants');
    await page.reload();
    await page.getByRole('link', { name: 'Inbox' }).click();
    await button('Send').waitFor();
    await page.getByLabel('Your reply').press('End');
    await page.keyboard.type(' branch\n');
    expect(await hr.prompts.wait(question)).toMatchObject({ answer: 'the release branch' });
    await heading('Refund');
    await page.locator('.end').scrollIntoViewIfNeeded();
    await button('Approve the edit').click();
    expect(await refund.decision()).toMatchObject({ status: 'approved', input: { ...input, sum: 50 } });
    await expect.poll(() => page.evaluate('Object.keys(sessionStorage).join()')).not.toContain('draft');
  });

  test('a phone has room to read and Deny in reach, and offers another try only where it can run', async () => {
    const { hr, page, server, go, row, heading } = await dashboard({ phone: true });
    const choices = Array.from(
      'ABCDEF',
      (name) => `${name}: ${'move the orders over in batches, '.repeat(3)}`,
    );
    const id = await ask(hr, { title: 'Which plan?', choices });
    await page.goto(server.link);
    await row('Which plan?').tap();
    await heading('Which plan?');
    for (const [width, height] of [
      [390, 720],
      [720, 390],
      [844, 390],
    ]) {
      await page.setViewportSize({ width, height });
      expect((await page.locator('.reading').boundingBox()).height).toBeGreaterThan(190);
      expect(await isInView(page.getByRole('button', { name: 'Deny', exact: true }))).toBe(true);
    }

    await page.getByRole('button', { name: 'Deny with a reason' }).tap();
    await page.getByLabel('Your reason').pressSequentially('None.\nAsk Ada.');
    await page.getByRole('button', { name: 'Deny', exact: true }).tap();
    expect(await hr.prompts.wait(id)).toMatchObject({ reason: 'None.\nAsk Ada.' });
    await heading('Nobody needs you');

    const retry = page.getByRole('button', { name: 'Allow another try' });
    await go(`#/inbox/${(await ITEMS.unknown(hr, 'Keyless', null)).id}`);
    await page.getByText('It cannot be tried again').waitFor();
    expect(await retry.count()).toBe(0);
    await go(`#/inbox/${(await ITEMS.unknown(hr, 'Keyed')).id}`);
    await page.getByText('Its asker must run again').waitFor();
    await retry.tap();
    await page.getByText('Allowed another try, when its asker runs again').waitFor();
  });

  test("grants, conches and waiters come a page at a time, a person's grants are their own, and a late press says so", async () => {
    const { hr, page, server, go, button, heading } = await dashboard();
    const numbers = Array.from({ length: 53 }, (_, index) => String(index).padStart(2, '0'));
    for (const number of numbers) {
      const { id } = await hr.session('agent').raise({ title: 'Run', tool: `tool-${number}` });
      await hr.prompts.approve(id, { remember: 'always', by: number === '51' ? 'fay' : 'eve' });
      await hr.conch('room-00').enqueue(`agent-${number}`);
      await hr.conch(`room-${number}`).enqueue('critic');
    }
    await page.goto(server.link);
    await heading('Nobody needs you');
    for (const [section, of, last] of [
      ['grants', 'grants', 'tool-52'],
      ['conches', 'waiters', 'agent-52'],
      ['conches', 'conches', 'room-52'],
    ]) {
      await go(`#/${section}`);
      const more = button(`Show more ${of}`);
      await more.waitFor();
      expect(await page.getByText(last).count()).toBe(0);
      await more.click();
      await page.getByText(last).waitFor();
      expect(await more.count()).toBe(0);
    }

    await page.route('**/give', async (route) => {
      await hr.conch('room-00').leave(route.request().postDataJSON().waiter);
      await route.continue();
    });
    // The last of all, and not of those that are armed so far.
    await page.getByRole('button', { name: 'Give next turn' }).last().click();
    await page.getByText('Too late: agent-52 no longer waits').waitFor();

    await page.goto(`${server.localUrl}/#token=${(await hr.people.add('fay')).token}`);
    await page.getByRole('banner').getByText('fay').waitFor();
    await go('#/grants');
    await heading('tool-51');
    expect(await page.locator('.grant').count()).toBe(1);

    await page.route('**/revoke', async (route) => {
      await hr.grants.revoke(route.request().url().split('/').at(-2));
      await route.continue();
    });
    await button('Revoke').click();
    await page.getByText('Too late: it had already been revoked').waitFor();
  });

  test('an item that asks again before the receipt of its answer has come is opened', async () => {
    const { hr, page, server, button } = await dashboard();
    const board = hr.board();
    await ITEMS.blocked(hr, 'Migrate');
    await page.route('**/unblock', async (route) => {
      const response = await route.fetch();
      await board.block('Migrate', { reason: 'Which schema?' });
      await page.getByRole('list', { name: 'Inbox' }).getByText('Which schema?').waitFor();
      await route.fulfill({ response });
    });
    await page.goto(server.link);
    await button('Unblock').click();

    await page.getByRole('article').getByText('Which schema?').waitFor();
    await button('Unblock').waitFor();
    expect(await board.get('Migrate')).toMatchObject({ state: 'blocked' });
  });

  test("an answered item is not opened again for others' votes, before its receipt or after", async () => {
    const { hr, page, server, row, button } = await dashboard();
    const { token } = await hr.people.add('fay', { groups: 'finance' });
    for (const name of ['eve', 'gus']) await hr.people.add(name, { groups: 'finance' });
    const approvers = { group: 'finance', count: 3 };
    const { id } = await hr.session('billing').raise({ title: 'Refund', tool: 'refund', approvers });
    // The server never gets her vote, so the receipt is sure to come while the row is still listed.
    await page.route('**/approve', async (route) => {
      await hr.prompts.approve(id, { by: 'eve', groups: ['finance'] });
      await row('1/3 votes').waitFor();
      await route.fulfill({ json: { status: 'counted' } });
    });
    await page.goto(`${server.localUrl}/#token=${token}`);
    await button('Approve').click();

    await page.getByText('Your vote is counted').waitFor();
    await hr.prompts.approve(id, { by: 'gus', groups: ['finance'] });
    await row('2/3 votes').waitFor();
    expect(await page.evaluate('location.hash')).toBe('#/inbox');
    expect(await page.getByRole('article').count()).toBe(0);
  });
});
