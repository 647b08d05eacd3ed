import { expect, test } from 'vitest';
import { Handraise, isAway } from '../../src/internal.js';
import { dashboard, inChromium } from './browser.js';

const linksOf = (page) =>
  page.getByRole('navigation', { name: 'Sections' }).getByRole('link').allInnerTexts();
const headingIn = (tab, name) => tab.getByRole('heading', { name, exact: true }).waitFor();

inChromium(() => {
  test('on a phone, sections join the navigation as they fill, and nothing covers word of a stopped server', async () => {
    const { hr, page, server, section, heading, loaded } = await dashboard({ phone: true });
    await page.goto(server.link);
    await heading('Nobody needs you');
    await loaded();
    expect(await linksOf(page)).toEqual(['Inbox', 'More']);
    await section('Board');
    await expect.poll(() => linksOf(page)).toEqual(['Inbox', 'Board', 'More']);

    await section('Inbox');
    await hr.board().add({ key: 'docs', title: 'Write the docs' });
    await expect.poll(() => linksOf(page)).toEqual(['Inbox', 'Board', 'Actors', 'More']);
    await hr.conch().enqueue('critic');
    const { id } = await hr.session('coder').raise({ title: 'Deploy', tool: 'deploy', input: {} });
    await hr.prompts.approve(id, { remember: 'always' });
    await expect.poll(() => linksOf(page)).toEqual(['Inbox', 'Board', 'History', 'Conches', 'More']);
    await section('Grants');
    await heading('Grants');

    await section('Board');
    await page.getByRole('link', { name: 'Write the docs' }).tap();
    await heading('Write the docs');
    await server.kill();
    // This waits until nothing else would take a tap there.
    await page.getByRole('alert').getByText('This page may be out of date').tap({ trial: true });
  });

  test('a wrong token refuses its own tab alone, and signing out is for every tab', async () => {
    const { hr, page, server, heading, button } = await dashboard();
    await page.goto(server.link);
    await page.getByRole('banner').getByText('Shared link').waitFor();
    const second = await page.context().newPage();
    await second.goto(`${server.localUrl}/#token=wrong`);
    await headingIn(second, 'The server refused this token');

    await hr.session('coder').raise({ title: 'Still signed in?' });
    await heading('Still signed in?');
    await page.reload();
    await heading('Still signed in?');
    await second.getByRole('button', { name: 'Go on with the earlier sign-in' }).click();
    await headingIn(second, 'Still signed in?');

    await button('Sign out').click();
    for (const tab of [page, second]) await headingIn(tab, 'This page needs your token');
    expect(await second.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
  });

  test('each agent shows what it waits for, and coming back lets a held turn end', async () => {
    const { hr, home, page, server, section, button, cli } = await dashboard({ phone: true });
    const sessions = Handraise.agentSessionsOf(hr);
    const claude = {
      agent: 'claude',
      conversation: 'a',
      pid: process.pid,
      project: '/shop',
      repository: '/shop',
    };
    const { name } = await sessions.report({ ...claude, branch: 'cart' }, { type: 'turnStarted' });
    await page.goto(server.link);
    await section('Agents');
    const card = page.getByRole('region', { name });
    await card.getByText('At work').waitFor();
    await card.getByText('/shop on cart').waitFor();

    await button('I am leaving').tap();
    // The notice covers Sign out, and a tap on it must not reach that.
    await page
      .getByRole('paragraph')
      .filter({ hasText: 'You are away.' })
      .tap({ position: { x: 300, y: 20 } });
    await page.getByRole('banner').getByRole('link', { name: 'Away' }).waitFor();
    expect(isAway(home)).toBe(true);
    await sessions.report(claude, { type: 'turnEnded', lastWords: '<b>The cart</b> is done.' });
    const { id } = await hr.session(name).raise({ title: 'Anything else?' });
    await sessions.report(claude, { type: 'waitBegan', wait: { id: '1', for: 'reply', prompt: id } });
    await card.getByText('is held for your reply').waitFor();
    expect(await card.getByRole('link', { name: 'Reply' }).getAttribute('href')).toBe(`#/inbox/${id}`);

    await button('I am back').tap();
    await card.getByText('It takes its next message').waitFor();
    await card.getByText('<b>The cart</b> is done.').waitFor();
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'cancelled' });
    await cli('away');
    await page.getByText('While you are away').waitFor({ state: 'hidden' });
    await button('I am back').waitFor();
  });
});
