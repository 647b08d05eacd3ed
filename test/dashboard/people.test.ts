import { expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { openRuntime } from '../support/runtime.js';
import { dashboard, inChromium } from './browser.js';

const refund = { title: 'Refund order 17', tool: 'refund', input: { sum: 900 }, requester: 'sam' };
const vote = (by, more) => ({ by, groups: ['finance'], ...more });

async function withTeam() {
  const desk = await dashboard();
  const links = {};
  for (const name of ['fay', 'eve', 'ida', 'sam'])
    links[name] =
      `${desk.server.localUrl}/#token=${(await desk.hr.people.add(name, { groups: 'finance' })).token}`;
  const raise = (count, more) =>
    desk.hr.session('billing').raise({ ...refund, approvers: { group: 'finance', count }, ...more });
  return { ...desk, links, raise, shows: (words) => desk.page.getByText(words).waitFor() };
}

inChromium(() => {
  test('a person sees who they are and the votes as they come, and their own is counted', async () => {
    const { hr, page, links, raise, shows, row, button, press } = await withTeam();
    await hr.people.add('lee');
    const escalate = [{ after: '2m', people: ['lee'] }];
    const { id } = await raise(3, { approvers: { group: 'finance', count: 3, escalate } });
    await page.goto(links.fay);
    await page.getByRole('banner').getByText('fay').waitFor();
    await expect.poll(() => page.getByRole('navigation').innerText()).toMatch(/^Inbox\s+1\s+History\s+More$/);
    await shows('0 of 3 from finance');
    await hr.prompts.approve(id, vote('eve', { reason: 'Checked the invoice.' }));
    await shows('1 of 3 from finance: eve');
    await shows('Checked the invoice.');
    await shows('more people are asked at');
    await row('1/3 votes').waitFor();
    await press('e', 'Edit');
    await shows('An edit drops the votes so far');
    await page.keyboard.press('Escape');

    await press('Y', 'Approve with a reason');
    await page.getByLabel('Your reason').fill('Agreed.');
    await page.keyboard.press('Enter');
    await shows('Your vote is counted');
    await shows('Nobody needs you');
    expect((await hr.prompts.get(id)).decisions).toMatchObject([
      { by: 'eve' },
      { by: 'fay', via: 'http', reason: 'Agreed.' },
    ]);

    await button('Sign out').click();
    await page.reload();
    await shows('This page needs your token');
  });

  test('an approval that nobody ran comes back, and an approver takes it back', async () => {
    const { hr, home, page, links, shows, row, press } = await withTeam();
    const asker = (await openRuntime({ home, clock: systemClock, config: { prompts: { notRunAfter: 1 } } }))
      .session;
    const { id } = await asker.propose({ ...refund, key: 1, approvers: { group: 'finance' } });
    await hr.prompts.approve(id, vote('eve'));
    await page.goto(links.fay);
    await shows('This call was approved by eve, and has not run. Start its asker again');
    await row('Not run').waitFor();
    await press('n', 'Take the approval back');
    await shows('Nobody needs you');
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'denied', by: 'fay' });
  });

  test("another's edit is shown before it can be voted for", async () => {
    const { hr, page, links, raise, shows, press } = await withTeam();
    const { id } = await raise(2);
    await page.goto(links.fay);
    await shows('0 of 2');
    await hr.prompts.approve(id, vote('eve', { input: { sum: 9999 } }));
    await shows('This has changed, and needs you again');
    await page.keyboard.press('Enter');
    await page.getByRole('article').getByText('9999').waitFor();
    await press('y', 'Approve');
    expect(await hr.prompts.wait(id)).toMatchObject({ state: 'approved', input: { sum: 9999 } });
  });

  test('the requester and the shared link get no buttons, and a revoked link says so', async () => {
    const { hr, page, server, go, links, raise, shows } = await withTeam();
    const { id } = await raise(2);
    const approve = page.getByRole('button', { name: 'Approve' });
    await page.goto(server.link);
    await shows('it cannot vote');
    expect(await approve.count()).toBe(0);

    await page.goto(links.sam);
    await shows('Nobody needs you');
    await go(`#/inbox/${id}`);
    await shows('This waits on others');
    expect(await approve.count()).toBe(0);

    await hr.people.remove('sam');
    await shows('The server refused this token');
  });

  test("a person's navigation tells nothing of the board, or of who is away", async () => {
    const { hr, server, links, cli } = await withTeam();
    await hr.board().add({ title: 'Not hers' });
    await cli('away');
    const frameFor = async (link) => {
      const headers = { Authorization: `Bearer ${link.split('=')[1]}` };
      return (await fetch(`${server.localUrl}/api/view/frame`, { headers })).json();
    };
    expect(await frameFor(server.link)).toEqual({ inUse: ['board', 'actors'], isAway: true });
    expect(await frameFor(links.fay)).toEqual({ inUse: ['history'], isAway: false });
  });

  test('a vote that is forbidden says why', async () => {
    const { hr, page, links, raise, shows, press } = await withTeam();
    const { id } = await raise(2, { key: 17 });
    // Just before her vote arrives, a request in her name joins the prompt.
    await page.route('**/approve', async (route) => {
      await raise(2, { key: 17, requester: 'fay' });
      await route.continue();
    });
    await page.goto(links.fay);
    await press('y', 'Approve');
    await shows('Not counted. fay asked for this');
    expect((await hr.prompts.get(id)).decisions).toEqual([]);
  });
});
