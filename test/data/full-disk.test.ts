import { readFileSync, statSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { doctor } from '../../src/index.js';
import { openBoard } from '../board/support.js';
import { firstLine, sh } from '../jobs/support.js';

const disk = vi.hoisted(() => ({ isFull: false }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  return { ...fs, statfsSync: (path) => ({ ...fs.statfsSync(path), ...(disk.isFull && { bavail: 0 }) }) };
});
afterEach(() => void (disk.isFull = false));

test('doctor names a full disk, and prune frees the logs of ended jobs, even where their tasks stay', async () => {
  const { hr, board, add, home } = await openBoard();
  const command = sh('yes | head -c 100000; echo The end');
  await add('a');
  await board.work({ command, drain: true });
  const ended = board.jobLogs((await board.get('a')).attempts[0].job).stdout;
  const running = await hr.jobs().start({ command: sh('yes | head -c 100000; echo up >&2; exec sleep 600') });
  await firstLine({ logs: { stdout: running.logs.stderr } });
  expect(await hr.prune({ olderThan: 0 })).not.toHaveProperty('freedLogBytes');

  disk.isFull = true;
  expect((await doctor({ home })).findings).toContainEqual({
    check: 'disk',
    severity: 'problem',
    message: `The disk that holds ${home} is full: 0 KiB are free.`,
    mend: expect.stringMatching(/ended jobs take 93 KiB.*prune --older-than/),
  });
  expect(await hr.prune({ olderThan: '1h' })).not.toHaveProperty('freedLogBytes');
  const { freedLogBytes } = await hr.prune({ olderThan: 0, dryRun: true });
  expect(statSync(ended).size).toBe(100_008);
  expect(await hr.prune({ olderThan: 0 })).toMatchObject({ freedLogBytes });
  expect(statSync(ended).size).toBe(100_008 - freedLogBytes);
  expect(readFileSync(ended, 'utf8')).toMatch(/^\[handraise dropped the first 95912 bytes.*The end\n$/s);
  expect([statSync(running.logs.stdout).size, (await board.get('a')).state]).toEqual([100_000, 'review']);
});
