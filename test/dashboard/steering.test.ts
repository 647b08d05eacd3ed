import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, newRepository } from '../board/repository.js';
import { openBoardPage, readAndPress, soon } from './board-support.js';
import { inChromium } from './browser.js';

inChromium(() => {
  test('columns fit, put first what matters, and page; a board keeps its place and its progress', async () => {
    const { hr, page, column, card, link, go, button, heading, section, accessible } = await openBoardPage();
    const board = hr.board('docs');
    await hr.board().add({ title: 'Elsewhere' });
    const finish = async (title, how) => {
      await board.add({ title, key: title, assignee: title });
      await (await board.claim({ worker: 'me', assignee: title })).attempt[how]();
    };
    await finish('Accepted last', 'requestReview');
    await finish('Done early', 'complete');
    await hr.board().block((await hr.board().add({ title: 'Next in the inbox' })).id, { reason: 'Wait.' });
    await board.load({ tasks: Array.from({ length: 30 }, (_, index) => ({ title: `Plain ${index}` })) });
    await board.add({ title: 'Urgent', priority: 9, assignee: 'a-worker-with-a-very-long-name'.repeat(2) });
    await board.add({ title: 'Later', at: new Date(Date.now() + 2 * 3_600_000 + 20_000) });
    await page.getByRole('article').getByText('Accepted last').waitFor();
    await page.getByRole('list', { name: 'Inbox' }).getByText('Next in the inbox').waitFor();
    // The inbox moves on between a link's click and its `hashchange`.
    await page.evaluate(() => {
      location.hash = '#/board/docs';
      dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowDown' }));
    });
    await card('scheduled', /Later.*Until .*\(in (2h|1h5\dm)\)/).waitFor();
    await soon(() => column('ready').locator('.card').first().textContent()).toContain('Urgent');
    expect(await column('ready').locator('.card').count()).toBe(25);
    await column('ready').getByRole('button', { name: 'Show more tasks' }).click();
    await card('ready', 'Plain 29').waitFor();
    await board.accept('Accepted last');
    await soon(() => column('done').locator('.card').first().textContent()).toContain('Accepted last');

    await page.getByText('2 of 34 done').waitFor();
    await card('done', 'Done early').click();
    await button('Archive').click();
    await button('Archive the task').click();
    await page.getByRole('dialog').getByText('archived', { exact: true }).waitFor();
    await page.keyboard.press('Escape');
    await board.cancel('Plain 0');
    await button('Show 1 archived').click();
    await card('archived', 'Done early').waitFor();
    await card('cancelled', 'Plain 0').waitFor();
    await page.getByText('2 of 33 done').waitFor();
    const clipped = await page
      .locator('.columns, .card, .card footer > *')
      .evaluateAll((all) =>
        all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent),
      );
    expect(clipped).toEqual([]);
    await accessible();

    await section('Inbox');
    await section('Board');
    await card('ready', 'Urgent').waitFor();
    await go('#/board/dcos');
    await heading('There is no such board');
    await link('default').click();
    await card('ready', 'Elsewhere').waitFor();
  });

  test('a plan is loaded on an empty store, steered by keyboard, and no double click cancels a task', async () => {
    const { board, page, card, link, go, button, press, accessible } = await openBoardPage();
    const stateOf = async (key) => (await board.get(key)).state;
    const activate = async (control) => {
      await control.waitFor();
      await control.press('Enter');
    };
    await go('#/board');
    await activate(link('Add tasks'));
    await page.getByLabel('Title').fill('Half done');
    await page.keyboard.press('Enter');
    await activate(button('A plan'));
    const plan = page.getByLabel('The plan');
    const choose = (buffer) =>
      page.getByLabel('from a file').setInputFiles({ name: 'plan.yaml', mimeType: '', buffer });
    await choose(Buffer.from('tasks: [{ title: Café }]', 'latin1'));
    await page.getByText('plan.yaml cannot be read as UTF-8').waitFor();
    // A browser tells of no file that the field has already.
    expect(await page.getByLabel('from a file').inputValue()).toBe('');
    await choose(Buffer.from('\uFEFFtasks:\r\n  - title: First\r\n  - { title: Second, after: Frist }\r\n'));
    await soon(() => plan.inputValue()).toContain('Frist');
    await plan.press('Control+Enter');
    await page.getByText('The plan, line 3: it comes after "Frist"').waitFor();
    await plan.fill((await plan.inputValue()).replace('Frist', 'First'));
    await plan.press('Control+Enter');
    await page.getByText('Added 2 tasks.').waitFor();
    await activate(button('One task'));
    expect(await page.getByLabel('Title').inputValue()).toBe('Half done');
    expect((await board.list()).map(({ title }) => title)).toEqual(['First', 'Second']);

    await activate(page.getByText('More options'));
    await page.getByLabel('Priority').fill('1.5');
    await activate(page.getByText('More options'));
    await page.getByRole('button', { name: 'Add the task', disabled: false }).waitFor();
    await page.keyboard.press('Control+Enter');
    await page.locator('input:invalid:focus').waitFor();
    const options = {
      Priority: '3',
      Assignee: 'ann',
      'Key, a name': 'half',
      'Time limit': '5',
      'Not before': '2099-01-02T03:04',
    };
    for (const [label, text] of Object.entries(options)) await page.getByLabel(label).fill(text);
    await page.getByLabel('Works in').selectOption('An empty folder');
    await page.getByLabel('Always send it to review').check();
    await page.getByLabel('Time limit').press('Control+Enter');
    await page.getByRole('status').filter({ hasText: 'timeLimit' }).waitFor();
    await page.getByLabel('Time limit').fill('5m');
    await page.keyboard.press('Control+Enter');
    await page.getByText('Added "Half done".').waitFor();
    expect(await board.get('half')).toMatchObject({
      state: 'scheduled',
      priority: 3,
      assignee: 'ann',
      review: true,
      workspace: { type: 'scratch' },
      standing: { until: new Date('2099-01-02T03:04').toISOString() },
    });
    await page.keyboard.press('Escape');
    // The board is inert until then, so the key would go to the form.
    await page.getByRole('dialog').waitFor({ state: 'detached' });

    await activate(card('todo', 'Second'));
    await page.getByLabel('A comment').fill('Mind the <b>gap</b>');
    await activate(button('Comment'));
    await page.getByRole('paragraph').filter({ hasText: 'Mind the <b>gap</b>' }).waitFor();
    // A change of state closes a half-done step, and the list of parents may show the change first.
    const showsState = (state) => page.locator('.drawer .eyebrow').getByText(state).waitFor();
    await activate(button('Details'));
    await activate(button('Unlink First'));
    await activate(button('Stop waiting for it'));
    await showsState('ready');
    await page.getByLabel('Make it wait for').selectOption({ label: 'Half done' });
    await activate(button('Link'));
    await page.getByRole('dialog').getByRole('link', { name: 'Half done' }).waitFor();
    await showsState('todo');
    await activate(button('Block'));
    await page.getByLabel('What it waits for').fill('The keys');
    await accessible();
    await activate(button('Block the task'));
    await soon(async () => (await board.get('Second')).block?.reason).toBe('The keys');
    await activate(button('Overview'));
    await press('u', 'Unblock');
    await page.getByRole('dialog').getByText('It waits for half (scheduled).').waitFor();

    await activate(button('Details'));
    await button('Cancel the task').click();
    // By its place, since Playwright would wait until the button takes a press.
    const { x, y } = await page.getByRole('button', { name: 'Cancel it for good' }).boundingBox();
    await page.mouse.click(x + 10, y + 10);
    await button('Cancel it for good').waitFor();
    expect(await stateOf('Second')).toBe('todo');
    await button('Cancel it for good').click();
    await soon(() => stateOf('Second')).toBe('cancelled');
  });

  test('a review keeps its draft, shows comments, check and cost, and a merge says what is in its way', async () => {
    const { board, page, link, go, button, accessible } = await openBoardPage();
    const repository = newRepository();
    const workspace = { worktree: repository };
    const { id } = await board.add({
      key: 'a',
      title: 'Greet',
      review: true,
      check: 'echo 3 passed',
      workspace,
    });
    async function handler(attempt, { cwd }) {
      for (const name of ['greet.txt', 'other.txt']) writeFileSync(join(cwd, name), 'Hello\n');
      await attempt.record({ usage: { costUsd: 0.42 } });
    }
    await board.work({ handler, drain: true });
    const fact = (words) => page.getByRole('definition').filter({ hasText: words }).waitFor();
    await go(`#/inbox/${id}`);
    await fact('passed echo 3 passed');
    await fact('$0.42');
    await board.comment('a', 'Seen by Ann', { by: 'ann' });
    await page.getByText('Seen by Ann').waitFor();
    await button('Request changes').click();
    await page.getByLabel('What should change').fill('Say more');

    await link('Attempts and log').click();
    await page.getByRole('region', { name: 'Its check' }).getByText('3 passed').waitFor();
    expect(await page.getByLabel('What should change').inputValue()).toBe('Say more');
    await page.goBack();
    await link('Attempts and log').waitFor();
    expect(await page.getByLabel('What should change').inputValue()).toBe('Say more');
    await button('Cancel').click();

    await link('Attempts and log').click();
    await button('Overview').click();
    await page.getByRole('list', { name: 'Changed files' }).getByText('other.txt').waitFor();
    await accessible();
    const { folder } = board.workspaceOf(await board.get('a'));
    writeFileSync(join(folder, 'greet.txt'), 'Unseen\n');
    git(folder, 'commit', '--all', '-m', 'Later');
    await readAndPress(page, 'Accept');
    await button('Read them').click();
    await fact(/not run.*the branch has moved since/);
    expect((await board.get('a')).state).toBe('review');

    writeFileSync(join(repository, 'greet.txt'), 'Mine\n');
    git(repository, 'add', '.');
    git(repository, 'commit', '-m', 'Mine');
    await go(`#/inbox/${id}`);
    await link('Attempts and log').waitFor();
    await readAndPress(page, 'Accept, then merge');
    await button('Merge 1 task into main').click();
    await page.getByText(/"Greet" conflicts with main in greet.txt. On main, run "git merge/).waitFor();
    git(repository, 'reset', '--hard', 'HEAD~');
    await button('Merge 1 task into main').click();
    await page.getByText('Merged 1 task into main.').waitFor();
    expect(git(repository, 'show', 'main:greet.txt')).toBe('Unseen');
  });

  test('a merge counts the parents that it brings, and tells how it ended after its panel is closed', async () => {
    const { board, page, card, link, go, button } = await openBoardPage({ phone: true });
    const workspace = { worktree: newRepository() };
    await board.load({
      tasks: [
        { title: 'Parent', workspace },
        { title: 'Child', workspace, after: ['Parent'] },
      ],
    });
    function handler({ task }, { cwd }) {
      for (let index = 0; index < 14; index++) writeFileSync(join(cwd, `${task.title}${index}`), '\0');
    }
    await board.work({ handler, drain: true });
    await go('#/board');
    await link('Merge all').waitFor();
    await card('done', 'Child').tap();
    await page.getByText('And 2 more, which are grey in the list.').waitFor();
    await link('Merge').tap();
    await page.getByRole('dialog').getByRole('link', { name: 'Parent' }).waitFor();
    await page.getByLabel('Into the branch').fill('mian');
    await button('Merge 2 tasks into mian').tap();
    await page.getByText('has no branch "mian"').waitFor();
    await page.getByLabel('Into the branch').fill('main');

    let hold;
    const held = new Promise((resolve) => (hold = resolve));
    await page.route('**/merge', hold);
    await button('Merge 2 tasks into main').tap();
    const request = await held;
    await button('Close').tap();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await request.continue();
    await page.getByText('Merged 2 tasks into main.').waitFor();
    await link('Merge all').waitFor({ state: 'detached' });
    expect((await board.list()).map(({ merged }) => merged.into)).toEqual(['main', 'main']);
  });

  test('a card says when its cool-down ends, and the board whom no dispatcher has a worker for', async () => {
    const { board, page, card, go } = await openBoardPage();
    await board.add({ title: 'Flaky', key: 'flaky' });
    while ((await board.get('flaky')).state === 'ready')
      await (await board.claim({ worker: 'me' })).attempt.fail({ reason: 'It broke.' });
    expect((await board.get('flaky')).block.kind).toBe('breaker');
    await board.add({ title: 'Hers', assignee: 'ann' });
    await go('#/board');
    await card('blocked', /Flaky.*Until .*\(in \d+[hms]/).waitFor();
    await page.getByText(/No dispatcher is taking the 1 task.*it has no worker for "ann"/).waitFor();
  });
});
