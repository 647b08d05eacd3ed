import { expect, test } from 'vitest';
import { dashboard, inChromium } from './browser.js';
import { decideSome, findPastCall } from './history.js';

inChromium(() => {
  test('a past call is found by a piece of its command, on a phone', async () => {
    const desk = await dashboard({ phone: true });
    await findPastCall(desk);
    expect(desk.page.url()).toMatch(/#\/history$/);
  });

  test("an item's link goes on working after it ends, for those who may see it, and says when it is pruned", async () => {
    const { hr, page, server, go, heading, section, accessible } = await dashboard();
    const { call, refund, task } = await decideSome(hr);
    const shows = async (id, words) => {
      await go(`#/inbox/${id}`);
      await page.getByRole('main').getByText(words).waitFor();
    };
    const story = () => page.getByRole('list', { name: 'What happened' }).innerText();
    await page.goto(server.link);
    await heading('Nobody needs you');
    await shows(refund, 'denied, as finance, via library: Paid already.');
    await shows(task, 'It loops behind a proxy.');
    expect(await story()).toMatch(
      /coder-2 asked for a review.*ada requested changes: Add a test\..*ada accepted/s,
    );
    await accessible();

    await page.goto(`${server.localUrl}/#token=${(await hr.people.add('lee')).token}`);
    await page.getByRole('banner').getByText('lee').waitFor();
    await shows(refund, 'is not yours to see');
    await shows(task, 'Add a test.');
    expect(await page.getByRole('main').innerText()).not.toContain('It loops');
    await section('History');
    await page.getByText('3 found').waitFor();
    await page.getByRole('link', { name: 'Clean up' }).press('Enter');
    await page.locator('article :focus').waitFor();
    await page.keyboard.press('Escape');
    await page.locator('a:focus', { hasText: 'Clean up' }).waitFor();

    await hr.prune({ olderThan: 0, keepDecisions: true });
    await shows(call, 'This has been pruned.');
    expect(await story()).toContain('Only the cache.');
    await hr.prune({ olderThan: 0 });
    await page.reload();
    await page.getByText('it has since been pruned').waitFor();
  });

  test('the boards are searched by keyboard, a page at a time', async () => {
    const { hr, page, server, button, heading, section, accessible } = await dashboard();
    await hr.board('api').add({ title: 'The oldest', body: 'Überall.' });
    await Promise.all(Array.from({ length: 50 }, (_, n) => hr.board().add({ title: `Über ${n}` })));
    await page.goto(server.link);
    await section('Board');
    await page.getByRole('searchbox', { name: 'Search all boards' }).pressSequentially('über');
    // The first letters alone find as many, and the rest would take the list back to its first page.
    await page.waitForURL(/find=%C3%BCber$/);
    await page.getByText('There are more.').waitFor();
    await accessible();
    await button('Show more tasks').press('Enter');
    await page.getByRole('link', { name: 'The oldest' }).press('Enter');
    await heading('The oldest');
    expect(page.url()).toMatch(/#\/board\/api\/\w+\?find=/);
  });
});
