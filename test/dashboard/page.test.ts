import { expect, onTestFinished, test } from 'vitest';
import { createMachine } from 'xstate';
import { errandMachine } from '../fixtures/errand.js';
import { attemptAt } from '../support/inbox-items.js';
import { startProgram } from '../support/programs.js';
import { dashboard, inChromium } from './browser.js';

inChromium(() => {
  test('a human approves, edits and denies commands that other processes wait on', async () => {
    const { page, server, run, row, heading, button, press } = await dashboard();
    await page.goto(server.link);
    await page.getByText('Nobody needs you').waitFor();
    expect(page.url()).not.toContain('token');

    const approved = run('echo', 'first');
    await row('echo first').waitFor();
    const [edited, denied] = [run('echo', 'second'), run('echo', 'third')];
    await button('Approve').click();
    expect(await approved).toMatchObject({ code: 0, stdout: 'first\n' });

    await row('echo second').click();
    await heading('echo second');
    await press('e', 'Edit');
    await page.getByLabel('command').fill('["echo", ');
    await page.keyboard.press('Control+Enter');
    await page.getByText('command is not valid JSON').waitFor();
    await page.getByLabel('command').fill('["echo", "edited"]');
    await page.keyboard.press('Control+Enter');
    expect(await edited).toMatchObject({ code: 0, stdout: 'edited\n' });

    await page.getByRole('heading', { name: 'echo third' }).waitFor();
    await press('N', 'Deny with a reason');
    await page.getByLabel('Your reason').pressSequentially('not yet');
    await page.keyboard.press('Enter');
    expect(await denied).toMatchObject({ code: 77, stdout: '', stderr: expect.stringContaining('not yet') });
    await page.getByText('Nobody needs you').waitFor();
  });

  test('a human unblocks, reviews, replies, settles, remembers and revokes', async () => {
    const { hr, home, page, server, heading, button, press } = await dashboard();
    const [board, session] = [hr.board(), hr.session('agent')];
    await (await attemptAt(board, 'Migrate')).block({ reason: 'Which database?' });
    await (await attemptAt(board, 'Serve')).requestReview({ summary: 'All green.' });
    await page.goto(server.link);

    await heading('Migrate');
    const { block } = await board.get('Migrate');
    await board.unblock('Migrate');
    await page.getByText('Its state is ready').waitFor();
    await board.block('Migrate', { reason: block.reason, by: block.by });
    expect((await board.get('Migrate')).block, 'It comes back in the same words').toEqual(block);
    await page.getByText('This has changed, and needs you again').waitFor();
    await page.keyboard.press('Enter');

    await press('U', 'Unblock with a note');
    await page.getByLabel('A note').fill('Staging');
    await button('Unblock').click();
    await press('y', 'Accept');
    await heading('Nobody needs you');
    expect(await board.list()).toMatchObject([
      { state: 'ready', comments: [{ text: 'Staging' }] },
      { state: 'done' },
    ]);

    const question = session.question({ title: 'Tea?', choices: ['Green', 'Black'] });
    await press('2', 'Black');
    expect(await question).toMatchObject({ answer: 'Black' });

    await startProgram('caller', [
      JSON.stringify({ home, witness: `${home}/witness`, dieAt: 'claimed' }),
    ]).next();
    await press('y', 'Approve');
    await press('d', 'It is done');
    await heading('Nobody needs you');
    expect(await hr.prompts.list({ state: 'succeeded' })).toMatchObject([{ tool: 'deploy' }]);

    const asked = session.ask({ title: 'Test?', tool: 'Bash', input: { command: 'npm test' } });
    await press('m', 'Remember');
    await press('a', 'This input, always');
    await asked;
    expect(await hr.grants.list()).toMatchObject([{ tool: 'Bash', anyInput: false, session: undefined }]);
    await page.getByRole('link', { name: 'Grants' }).click();
    await button('Revoke').click();
    await heading('Nothing is remembered');
  });

  test('the page says that the server is gone, and catches up after a restart, a failed read and a sleep', async () => {
    const { hr, page, server, restart, row, button } = await dashboard();
    await page.addInitScript(`
      window.told = [];
      document.hasFocus = () => false;
      window.Notification = class extends EventTarget {
        static permission = 'granted';
        constructor(title) { super(); told.push(title); }
      };`);
    const session = hr.session('agent');
    await session.raise({ title: 'Stays' });
    const leaves = await session.raise({ title: 'Leaves' });
    await page.goto(server.link);
    await button('Approve').waitFor();
    expect(await page.title()).toBe('(2) handraise');

    await server.kill();
    await page.getByText('Disconnected').waitFor();
    expect(await button('Approve').count()).toBe(0);
    await hr.prompts.deny(leaves.id);
    const meanwhile = await session.raise({ title: 'Meanwhile' });
    await restart();

    await row('Leaves').waitFor({ state: 'detached' });
    expect(await page.evaluate('told')).toEqual(['agent: Meanwhile']);
    const busy = { status: 503, json: { error: { message: 'The store is busy.' } } };
    await page.route('**/view/item?*', (route) => route.fulfill(busy), { times: 1 });
    await row('Meanwhile').click();
    await page.getByRole('heading', { name: 'Meanwhile' }).waitFor();
    await button('Approve').click();
    expect(await meanwhile.decision()).toMatchObject({ status: 'approved' });

    // Whenever the page looks, an hour has passed that no timer has counted.
    await page.route('**/view/overview', (route) => route.fulfill(busy));
    await page.evaluate('let now = Date.now(); void (Date.now = () => (now += 3_600_000))');
    await page.getByText('The store is busy. This page may be out of date').waitFor();
  });

  test('markup in a title, an input and a log stays text, and hidden characters are spelt out', async () => {
    const { hr, page, server, heading } = await dashboard();
    const markup = '<img id=planted src=x onerror=alert(1)>';
    const input = { file_path: markup, old_string: 'a', new_string: `${markup}\u202e`, [markup]: markup };
    await hr.session(markup).raise({ title: markup, tool: 'Edit', input });
    await page.goto(server.link);
    await heading(markup);
    expect(await page.locator('.diff pre').allTextContents()).toEqual(['a', `${markup}\\u202e`]);
    expect(await page.locator('.field').textContent()).toBe(`"${markup}""${markup}"`);
    expect(await page.locator('#planted').count()).toBe(0);

    await hr.board().add({ title: markup });
    const stop = new AbortController();
    const script = 'printf "%s\\033[2J" "$0"; exec sleep 600';
    const working = hr.board().work({ command: ['sh', '-c', script, markup], signal: stop.signal });
    onTestFinished(() => (stop.abort(), working));
    await page.getByRole('link', { name: 'Board' }).click();
    await page.getByRole('region', { name: 'running' }).getByText(markup).click();
    expect(await page.getByRole('region', { name: 'Transcript' }).textContent()).toBe(`${markup}\\x1b[2J`);
    await page.getByText(/^[1-9]\d* MiB$/).waitFor();
    expect(await page.locator('#planted').count()).toBe(0);
  });

  test('a key or a click never lands on an item that it was not meant for, or that is unread', async () => {
    const { hr, page, server, heading, row, button, press } = await dashboard();
    const raise = (title, input) => hr.session('agent').raise({ title, input });
    const [taken, first, second] = [await raise('Taken'), await raise('First'), await raise('Second')];
    const long = await raise('Long', { script: 'line\n'.repeat(100) });
    await page.clock.install();
    await page.goto(server.link);
    await button('Approve').waitFor();

    await row('Second').hover();
    const place = await row('Second').boundingBox();
    await hr.prompts.deny(taken.id, { by: 'sam' });
    await page.getByText('Its state is denied, by sam').waitFor();
    await page.clock.runFor(3000);
    await page.keyboard.press('y');
    expect(await row('Second').boundingBox()).toEqual(place);
    await page.keyboard.press('Enter');

    await heading('First');
    await button('Approve').waitFor();
    expect(await hr.prompts.get(first.id)).toMatchObject({ state: 'pending' });
    await page.clock.pauseAt((await page.evaluate('Date.now()')) + 8000);
    await press('y', 'Approve');
    await page.keyboard.press('Enter');
    await heading('Second');
    await page.keyboard.press('y');
    await page.clock.resume();
    await press('n', 'Deny');
    expect([(await first.decision()).status, (await second.decision()).status]).toEqual([
      'approved',
      'denied',
    ]);

    await heading('Long');
    await press('y', 'Deny');
    expect(await button('Approve').count()).toBe(0);
    await page.locator('.end').scrollIntoViewIfNeeded();
    await button('Approve').waitFor();
    expect(await hr.prompts.get(long.id)).toMatchObject({ state: 'pending' });
  });

  test("a child's page has its chart with what it invokes, and leads to its parent", async () => {
    const { hr, page, server, heading } = await dashboard();
    const machine = errandMachine({ fetch: () => new Promise(() => {}), count: () => 1 });
    const errand = await hr.actors(machine).get('eu/17', { input: { title: 'Post' } });
    for (const type of ['delegate', 'hurry']) await errand.send({ type });
    const [{ id }] = await hr.actors('errand/helper').list();
    await page.goto(server.link);
    for (const name of ['Actors', 'errand/helper', id]) await page.getByRole('link', { name }).click();
    await page.getByText('done: fetch').first().waitFor();
    await page.getByRole('link', { name: 'errand eu/17' }).click();
    await heading('errand eu/17');
    const sent = page.getByRole('listitem').filter({ hasText: `from errand/helper ${id}` });
    expect(await sent.textContent()).toMatch(/^count/);
  });

  test("under a proxy's path, a wrong token is told, and the right one shows conches and a live chart", async () => {
    const { hr, page, server, heading, button, section } = await dashboard(
      '--public-url',
      'http://localhost/hands',
    );
    const region = (a, b) => ({ initial: a, states: { [a]: { on: { [b]: b } }, [b]: {} } });
    const states = { lamp: region('dark', 'lit'), water: region('cold', 'hot') };
    const kettle = await hr.actors(createMachine({ id: 'kettle', type: 'parallel', states })).get('a/1');
    await kettle.send({ type: 'lit' });

    await page.goto(`${server.localUrl}/hands/#token=wrong`);
    await heading('The server refused this token');
    await page.getByLabel('Link or token').fill(server.link);
    await page.keyboard.press('Enter');

    await section('Conches');
    const { turn } = await hr.conch().acquire('narrator');
    await hr.conch().enqueue('critic');
    await page.getByRole('list', { name: 'Queue' }).getByText('critic').waitFor();
    const bump = page.waitForRequest(/\/bump$/);
    await button('End the turn').click();
    expect((await bump).postDataJSON()).toEqual({ turn: turn.token });
    await page.getByText('is about to speak').waitFor();
    await expect.poll(() => turn.signal.reason?.code).toBe('bumped');

    await page.getByRole('link', { name: 'Chart and history' }).click();
    await page.locator('.lit').first().waitFor();
    expect(page.workers(), 'A built-in chart comes laid out').toEqual([]);

    for (const name of ['Actors', 'kettle', 'a/1']) await page.getByRole('link', { name }).click();
    await page.getByRole('img', { name: 'in lamp, lit, water, cold' }).waitFor();
    expect(await page.getByRole('list', { name: 'Ways out' }).textContent()).toBe('hot → hot');
    await kettle.send({ type: 'hot' });
    await page.locator('.lit[data-state="kettle.water.hot"]').waitFor();
    expect(await page.locator('.lit:not(.compound)').count()).toBe(2);
    await page.getByRole('list', { name: 'History' }).getByText('hot', { exact: true }).waitFor();
  });
});
