import { expect, onTestFinished, test } from 'vitest';
import { createMachine } from 'xstate';
import { open } from '../../src/index.js';
import { errandMachine } from '../fixtures/errand.js';
import { dashboard, inChromium } from './browser.js';

/** A runtime that stands for the user's own program, which may stop while the page stays open. */
async function program(home) {
  const hr = await open({ home, onWarning: () => {} });
  onTestFinished(() => hr.close());
  return hr;
}

inChromium(() => {
  test("lists say what each actor is, and they and an actor's history go on page by page", async () => {
    const { hr, page, server, section, button } = await dashboard();
    const session = hr.session('billing');
    for (let order = 1; order <= 52; order++)
      await session.raise({ title: `Refund order ${order}`, tool: 'refund' });
    await page.goto(server.link);
    await section('Actors');
    const rows = page.getByRole('list', { name: 'Actors' }).getByRole('link');
    await rows.first().getByText('Refund order 52').waitFor();
    await rows.first().getByText('refund · billing').waitFor();
    expect(await rows.count()).toBe(50);
    await button('Show more actors').click();
    await rows.last().getByText('Refund order 1', { exact: true }).waitFor();
    await session.raise({ title: 'The newest' });
    await expect.poll(() => rows.count()).toBe(53);
    expect(await button('Show more actors').count()).toBe(0);

    const errand = await hr
      .actors(errandMachine({ count: (n) => n + 1 }))
      .get('17', { input: { title: 'Post' } });
    for (let times = 0; times < 55; times++) await errand.send({ type: 'count' });
    await page.getByRole('link', { name: 'errand 1' }).click();
    await rows.filter({ hasText: 'title: Post · deadline: 3600000 · count: 55' }).click();
    const entries = page.getByRole('list', { name: 'History' }).getByRole('listitem');
    await button('Show more history').click();
    await expect.poll(() => entries.count()).toBe(56);
  });

  test("an actor's tree shows what is stuck and what no process can take, and a human can act on it", async () => {
    const { hr, home, page, server, go, button, heading } = await dashboard();
    const own = await program(home);
    const machine = errandMachine({
      fetch: () => new Promise(() => {}),
      count() {
        throw new Error('<i>No abacus</i>');
      },
    });
    const errand = await own.actors(machine).get('17', { input: { title: 'Post' } });
    await errand.send({ type: 'delegate' });
    await page.goto(server.link);
    await heading('Nobody needs you');
    await go('#/actors/errand/17');
    const tree = page.getByRole('list', { name: 'Children and activities' }).first();
    await tree.getByRole('link', { name: /^helper.*waiting/ }).waitFor();

    await page.getByText('Send an event').click();
    await page.getByLabel('Its type').fill('hurry');
    await page.keyboard.press('Enter');
    await page.getByLabel('Its other fields').fill('[1]');
    await button('Send').click();
    await page.getByText('Nothing was sent. Give an object').waitFor();
    expect(await tree.getByRole('link', { name: /^fetch/ }).count()).toBe(0);
    await page.getByLabel('Its other fields').clear();
    await button('Send').click();
    await tree.getByRole('link', { name: /^fetch.*running/ }).waitFor();
    await page.locator('.stuck').getByText('<i>No abacus</i>').waitFor();
    const toInbox = page.getByRole('link', { name: 'Retry now, or drop the event' });
    const href = await toInbox.getAttribute('href');
    const [question] = await hr.inbox();
    expect(href).toBe(`#/inbox/${question.id}`);

    await own.close();
    await hr.prompts.reply(question.id, 'retry');
    await page.getByText('Only a process that has the machine "errand" can handle this').waitFor();

    const tick = page.getByLabel('I know that it cannot be undone');
    await page.getByText('Delete it').click();
    await tick.check();
    await page.keyboard.press('Enter');
    await page.getByText('Delete it').click();
    await expect.poll(() => tick.isChecked()).toBe(false);
    await page.getByText('Delete it').click();
    await page.getByRole('button', { name: 'Delete for good', disabled: true }).click({ force: true });
    await tick.check();
    expect(await hr.snapshots.get('errand', '17')).toBeDefined();
    await button('Delete for good').click();
    await heading('Actors');
    expect(await hr.snapshots.get('errand', '17')).toBeUndefined();
  });

  test('adding a machine, migrating it and pruning its actor each show on the open page', async () => {
    const { hr, home, page, server, section, heading } = await dashboard();
    const essay = (first) =>
      createMachine({
        id: 'essay',
        initial: first,
        states: { [first]: { on: { end: 'over' } }, over: { type: 'final' } },
      });
    await page.goto(server.link);
    await section('Actors');
    await heading('There are no actors yet');
    const before = await program(home);
    await before.actors(essay('writing')).get('a1');
    await page.getByRole('link', { name: 'a1' }).click();
    await page.locator('.lit[data-state="essay.writing"]').waitFor();
    await before.close();

    const essays = hr.actors(essay('drafting'), {
      version: 2,
      migrate: () => ({ value: 'drafting', context: {} }),
    });
    await page.getByText('Version 1 of its machine saved this actor').waitFor();
    await essays.migrateAll();
    await page.locator('.lit[data-state="essay.drafting"]').waitFor();

    await (await essays.get('a1')).send({ type: 'end' });
    await page.locator('.lit[data-state="essay.over"]').waitFor();
    await hr.prune({ olderThan: 0 });
    await heading('This actor is not in the store');
    expect(await page.locator('.lit').count()).toBe(0);
  });
});
