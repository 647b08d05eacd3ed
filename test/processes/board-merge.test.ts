import { execFileSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, newRepository } from '../board/repository.js';
import { openDesk } from '../cli/desk.js';

/** Starts a merge of all, and holds git as it writes the second file: aside, or in the user's checkout. */
async function mergeUntil(place, start = (desk) => desk.start('task', 'merge', '--all')) {
  const desk = await openDesk();
  const [board, repository] = [desk.hr.board(), newRepository()];
  for (const key of ['a', 'b', 'c'])
    await board.add({ key, title: key, workspace: { worktree: repository } });
  await board.work({ handler: ({ task }, { cwd }) => writeFile(join(cwd, task.key), task.key), drain: true });

  const [reached, gate] = [join(desk.folder, 'reached'), join(desk.folder, 'gate')];
  execFileSync('mkfifo', [reached, gate]);
  const isThere = place === 'aside' ? '[ -f .git ]' : '[ -d .git ]';
  const once = `mkdir '${desk.folder}/once' 2>/dev/null`;
  git(
    repository,
    'config',
    'filter.slow.smudge',
    `if ${isThere} && ${once}; then echo >'${reached}'; read _ <'${gate}'; fi; cat`,
  );
  await writeFile(join(repository, '.git/info/attributes'), 'b filter=slow\n');
  const merge = start(desk);
  await readFile(reached);

  const look = () => [
    git(repository, 'ls-tree', '--name-only', 'main'),
    git(repository, 'status', '--porcelain'),
  ];
  return { ...desk, board, repository, merge, look, letGo: () => writeFile(gate, '\n') };
}

async function expectToFinish({ handraise, board, repository, look }) {
  expect(await board.get('a')).toMatchObject({ state: 'done', merged: undefined, merging: undefined });
  expect((await handraise('task')).stdout.match(/Its merge was cut short/g)).toHaveLength(3);
  expect(await handraise('task', 'merge', '--all')).toMatchObject({ code: 0, stderr: '' });
  expect(look()).toEqual(['a\nb\nc', '']);
  expect(git(repository, 'log', '--merges', '--format=%s')).toBe('Merge "c"\nMerge "b"\nMerge "a"');
  expect(git(repository, 'worktree', 'list')).not.toContain('handraise-merge');
  for (const task of await board.list())
    expect(task).toMatchObject({ merged: { into: 'main' }, standing: undefined });
}

test('a merge that is under way shows on the board, and keeps out another merge and an archive', async () => {
  const { handraise, merge, letGo, look } = await mergeUntil('aside');
  expect((await handraise('task')).stdout.match(/being merged by ann/g)).toHaveLength(3);
  for (const words of [
    ['merge', 'b'],
    ['archive', 'b'],
  ])
    expect(await handraise('task', ...words)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is being merged'),
    });
  await letGo();
  expect([(await merge.ended).code, look()]).toEqual([0, ['a\nb\nc', '']]);
});

test('a merge that is killed before the branch moves changes nothing, and the next one does it', async () => {
  const held = await mergeUntil('aside');
  held.merge.signalJob('SIGKILL');
  await held.merge.ended;
  expect(held.look()).toEqual(['', '']);
  await expectToFinish(held);
});

test('a runtime that closes in the middle of a merge lets go of the tasks, though its process lives on', async () => {
  const { hr, merge, handraise, look } = await mergeUntil('aside', (desk) =>
    desk.hr.board().merge({ all: true }),
  );
  await hr.close();
  expect([(await merge).status, look()]).toEqual(['refused', ['', '']]);
  expect([(await handraise('task', 'merge', '--all')).code, look()]).toEqual([0, ['a\nb\nc', '']]);
});

test.for(['SIGKILL', 'SIGINT'])(
  'a merge that gets %s as the checkout changes leaves it whole, and the next one records it',
  async (signal) => {
    const held = await mergeUntil('checkout');
    held.merge.signalJob(signal);
    await held.merge.ended;
    await held.letGo();
    await expect.poll(held.look, { timeout: 30_000 }).toEqual(['a\nb\nc', '']);
    await expectToFinish(held);
  },
);
