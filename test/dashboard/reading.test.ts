import { expect, test } from 'vitest';
import { open } from '../../src/index.js';
import { pausedSinceYesterday, sh, withBoard } from '../board/support.js';
import { dashboard, inChromium, newPage } from './browser.js';

/** The left edge of where a text first stands in an element. */
const leftOf = (locator, text) =>
  locator.evaluate((element, wanted) => {
    const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (!nodes.nextNode().data.includes(wanted));
    const range = document.createRange();
    const start = nodes.currentNode.data.indexOf(wanted);
    range.setStart(nodes.currentNode, start);
    range.setEnd(nodes.currentNode, start + wanted.length);
    return range.getBoundingClientRect().left;
  }, text);

inChromium(() => {
  test('on a phone, edits, scripts, lists and every script of writing can be read as they were written', async () => {
    const { hr, page, server, go, heading, row, run, accessible } = await dashboard({ phone: true });
    const session = hr.session('agent');
    const show = async ({ id }, title) => {
      await go(`#/inbox/${id}`);
      await heading(title);
    };
    const script = Array.from({ length: 51 }, (_, index) => `echo ${index}`).join('\n');
    void run('sh', '-c', script);
    await page.goto(server.link);
    await row("sh -c 'echo 0 echo 1").tap();
    await page.getByRole('heading', { name: /^sh -c 'echo 0/ }).waitFor();
    expect(await page.locator('.command').innerText()).toBe(`sh -c '${script}'`);

    const edits = ['a.ts', 'b.ts', 'c.ts'].map((name) => ({
      file_path: name,
      old_string: 'x',
      new_string: 'y\nz',
    }));
    await show(
      await session.raise({ title: 'MultiEdit', tool: 'MultiEdit', input: { file_path: 'top.ts', edits } }),
      'MultiEdit',
    );
    expect(await page.locator('figcaption bdo').allTextContents()).toEqual(
      edits.map(({ file_path }, index) => `${file_path} · edit ${index + 1} of 3`),
    );
    expect(await page.locator('.field').textContent()).toBe('file_path"top.ts"');
    await accessible();

    await show(await session.raise({ title: 'Which?\n- one\n  - inner\n- two' }), 'Which?');
    expect(await page.locator('.asked').innerText()).toBe('- one\n  - inner\n- two');

    const lastWords = 'The cart is done.\nShall I push?';
    await show(await session.questionAbout({ lastWords }, { title: 'Reply', wait: 0 }), 'Reply');
    expect(await page.locator('.item .callout').innerText()).toBe(lastWords);

    const title = 'Ship\u00a0it 👩‍💻 می‌خواهم';
    const input = { command: 'cp אב גד a\u00a0b\u202e', note: 'הו זח' };
    const mixed = await session.raise({ title, tool: 'Bash\u2009', input });
    await show(mixed, title);
    expect(await page.locator('.item h1').textContent()).toBe(title);
    expect(await page.locator('.item mark').allTextContents()).toEqual(['\\u2009', '\\u00a0', '\\u202e']);
    const [command, note] = [page.locator('.command'), page.locator('.field')];
    expect(await leftOf(command, 'א'), 'A word runs its own way').toBeGreaterThan(await leftOf(command, 'ב'));
    expect(await leftOf(command, 'אב'), 'Arguments keep their order').toBeLessThan(
      await leftOf(command, 'גד'),
    );
    expect(await leftOf(note, 'הו'), 'A phrase runs its own way').toBeGreaterThan(await leftOf(note, 'זח'));
  });

  test("a worker's prompt names its task, a review has its last words, and an escalation its errors", async () => {
    const { hr, home, page, server, heading, row, accessible } = await dashboard();
    const { board, add, claim, dispatch, reaches } = withBoard({ hr });
    const asking = await add('asks', { title: 'Tidy the logs' });
    await claim();
    await hr.session(asking.session).raise({ title: 'May I?' });
    await page.goto(server.link);
    await row('Tidy the logs').click();
    const link = page.getByRole('article').getByRole('link', { name: 'Tidy the logs' });
    expect(await link.getAttribute('href')).toBe(`#/board/default/${asking.id}`);

    // A person may not look at a task that is running.
    const { token } = await hr.people.add('fay');
    const theirs = await newPage();
    await theirs.goto(`${server.localUrl}/#token=${token}`);
    await theirs.getByRole('heading', { name: 'May I?' }).waitFor();
    expect(await theirs.locator('body').innerText()).not.toContain('Tidy the logs');
    await theirs.context().close();

    await add('talks');
    const talk = String.raw`for n in $(seq 90); do echo "line $n of a worker that has a good deal to say for itself"; done
      printf '\033[32mgreen\033[0m \033[8;30;40mhidden\033[0m\033[K 10%%\r100%% \033[2J\nAll done.\n'`;
    const talker = dispatch({ command: sh(talk), onExit: 'review' });
    await reaches('talks', 'review');
    await talker.stop();
    await row('All done.').click();
    await heading('talks');
    expect((await board.get('talks')).summary).toMatch(/^…\nline \d+ of a worker/);
    const words = page.getByRole('region', { name: 'Its last words' });
    expect(await words.innerText()).toMatch(
      /^line 84 .*itself\ngreen hidden 10%\n100% \\x1b\[2J\nAll done\.$/s,
    );
    expect((await page.getByRole('article').innerText()).match(/line (?:50|90) /g)).toEqual(['line 90 ']);
    const colourOf = (text) => words.getByText(text).evaluate((element) => getComputedStyle(element).color);
    expect(await colourOf('green')).not.toBe(await colourOf('All done.'));
    // Among its rules is the contrast of the black on black.
    await accessible();

    const until = await pausedSinceYesterday(home);
    await row('usage limit').click();
    const ends = page.locator(`.byline time[datetime="${until}"]`);
    expect(await ends.innerText()).toMatch(/^\w{3} \d+, 2099, [\d:]+\s[AP]M \(in \d+d/);

    const strict = await open({ home, config: { board: { failures: 1, recoveries: 0 } } });
    const failing = strict.board('strict');
    await failing.add({ title: 'fails' });
    const fail = sh(String.raw`printf '\033[31mNo such table\033[0m\n' >&2; exit 1`);
    await failing.work({ command: fail, drain: true });
    await strict.close();
    await row('No such table').click();
    expect(await page.getByRole('region', { name: 'What it printed' }).innerText()).toBe('No such table');
  });
});
