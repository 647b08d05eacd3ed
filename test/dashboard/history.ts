import { expect } from 'vitest';

/** A call that was edited and has run, a denial, and a task that was reviewed twice. */
export async function decideSome(hr) {
  const edit = { by: 'ada', input: { command: 'rm -rf build/cache' }, reason: 'Only the cache.' };
  const { id } = await hr.session('coder-1').guard(
    {
      title: 'Clean up',
      key: 1,
      tool: 'Bash',
      input: { command: 'rm -rf build' },
      onOpen: (open) => hr.prompts.approve(open.id, edit),
    },
    () => ({ removed: '<b>41</b> files' }),
  );
  const refund = await hr.session('billing').raise({
    title: 'Refund order 17',
    tool: 'refund',
    input: { sum: 900 },
    approvers: { group: 'finance' },
  });
  await hr.prompts.deny(refund.id, { by: 'fay', groups: ['finance'], reason: 'Paid already.' });

  const board = hr.board('web');
  const task = await board.add({ title: 'Mend the login', body: 'It loops behind a proxy.' });
  const review = async () =>
    (await board.claim({ worker: 'coder-2' })).attempt.requestReview({ summary: 'Mended.' });
  await review();
  await board.requestChanges(task.id, { feedback: 'Add a test.', by: 'ada' });
  await review();
  await board.accept(task.id, { by: 'ada' });
  return { call: id, refund: refund.id, task: task.id };
}

/** Takes a `dashboard()`. It finds a call by a piece of its command, opens it, and goes back step by step. */
export async function findPastCall({ hr, page, server, button, section, accessible }) {
  await decideSome(hr);
  const rows = page.getByRole('list', { name: 'Found decisions' }).getByRole('link');
  const found = (count) => page.getByText(`${count} found`).waitFor();
  await page.goto(server.link);
  await section('History');
  await found(4);
  expect(await rows.first().innerText()).toMatch(/Mend the login\s+accepted\s+by ada/);

  await page.getByRole('searchbox').pressSequentially('RM -rf');
  await found(1);
  await button('Filters').click();
  await page.getByLabel('Person').fill('fay');
  await page.getByText('Nothing matches.').waitFor();
  expect(page.url()).toMatch(/#\/history\?q=RM\+-rf&by=fay$/);
  await accessible();
  await page.goBack();
  await found(1);
  expect(await page.getByLabel('Person').inputValue()).toBe('');

  await rows.first().click();
  const item = page.getByRole('article');
  await item.getByText('Only the cache.').waitFor();
  expect(await item.innerText()).toMatch(
    /rm -rf build\/cache\n.*rm -rf build\n.*<b>41<\/b> files.*ada edited it/s,
  );
  await accessible();
  await page.goBack();
  await page.goBack();
  await found(4);
}
