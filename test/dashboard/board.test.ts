import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, newRepository } from '../board/repository.js';
import { pausedSinceYesterday } from '../board/support.js';
import { dashboard, inChromium } from './browser.js';

inChromium(() => {
  test('a review shows its diff, and accepts only the commit that it showed', async () => {
    const { hr, page, server, press, heading } = await dashboard();
    const board = hr.board();
    await board.add({ key: 'a', title: 'Greet', review: true, workspace: { worktree: newRepository() } });
    function handler(_, { cwd }) {
      writeFileSync(join(cwd, 'greet.html'), '<h1>Hello</h1>\n');
      writeFileSync(join(cwd, 'logo.png'), '\0');
    }
    await board.work({ handler, drain: true });
    await page.goto(server.link);
    await page.getByRole('figure').filter({ hasText: 'greet.html' }).getByText('<h1>Hello</h1>').waitFor();
    await page.getByText(/This is a summary[^]*logo.png: binary/).waitFor();

    const { folder } = board.workspaceOf(await board.get('a'));
    writeFileSync(join(folder, 'greet.html'), 'Unseen\n');
    git(folder, 'commit', '--all', '-m', 'Later');
    await page.keyboard.press('Space');
    await press('y', 'Accept');
    await page.getByText('This has changed, and needs you again').waitFor();
    expect((await board.get('a')).state).toBe('review');

    await page.keyboard.press('Enter');
    await page.getByText('Unseen').waitFor();
    await page.keyboard.press('Space');
    await press('y', 'Accept');
    await heading('Nobody needs you');
    expect((await board.get('a')).work.commit).toBe(git(folder, 'rev-parse', 'HEAD'));
  });

  test('a pause in the inbox says when it ends', async () => {
    const { home, page, server } = await dashboard();
    await pausedSinceYesterday(home);
    await page.goto(server.link);
    expect(await page.getByText('goes on by itself at').textContent()).toContain('2099');
  });

  test('the board shows usage and a pause as they come, and a human ends the pause', async () => {
    const { hr, page, server, button } = await dashboard();
    const board = hr.board();
    for (const title of ['First', 'Second']) await board.add({ title });
    await page.goto(server.link);
    await page.getByRole('link', { name: 'Board' }).click();
    const ready = page.getByRole('region', { name: 'ready' });
    await ready.getByText('First').waitFor();

    const { attempt } = await board.claim({ worker: 'claude' });
    await attempt.record({ usage: { inputTokens: 1200, outputTokens: 80 } });
    await page.locator('.totals').getByText('1,200 tokens in, 80 out, cost unknown').waitFor();
    await attempt.pause({ reason: 'No more today.' });
    await ready.getByText('claude is paused by a usage limit. No more today.').click();
    await page.getByText('See the task that met the limit').click();
    await button('End the pause now').click();
    await expect.poll(async () => (await board.counts()).ready).toBe(2);
  });
});
