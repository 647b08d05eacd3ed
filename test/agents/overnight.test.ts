import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from './agents.js';
import { openNight } from './night.js';

const HOUR_MS = 3_600_000;

test.for(Object.keys(AGENTS))(
  '%s works a plan through a bad night, and all of it lands on main',
  async (name) => {
    const { board, handraise, writes, reachesOut, completes, becomes, heard, ...night } =
      await openNight(name);
    const act = async (...words) => expect(await handraise(...words)).toMatchObject({ code: 0 });
    const resetsAt = Math.round((Date.now() + 2 * HOUR_MS) / 1000) * 1000;
    let isLimited = true;
    await night.load({
      base: {
        script: [reachesOut('answered'), writes('base', 'base.txt'), ...completes('The base stands.')],
      },
      left: {
        after: 'base',
        check: 'test -f mended.txt || { echo The left part is crooked; exit 1; }',
        script: [
          writes('left', 'left.txt'),
          ...completes('Built.'),
          writes('left', 'mended.txt'),
          ...completes('Mended.'),
        ],
      },
      right: {
        after: 'base',
        review: true,
        script: [
          writes('right', 'right.txt'),
          ...completes('Built.'),
          writes('right', 'blue.txt'),
          ...completes('Painted.'),
        ],
      },
      top: {
        after: ['left', 'right'],
        script: [
          reachesOut('late'),
          'I must wait.',
          reachesOut('late'),
          writes('top', 'top.txt'),
          ...completes('Built.'),
        ],
      },
      flag: {
        after: 'top',
        script: [
          writes('flag', 'flag.txt'),
          () => (isLimited ? AGENTS[name].limit(resetsAt) : writes('flag', 'pole.txt')()),
          ...completes('Hoisted.'),
        ],
      },
    });

    // The agent outlives its dispatcher, takes its answer, and reports.
    const killed = handraise('work', '--agent', name);
    const request = await night.prompt('answered');
    const following = handraise('task', 'logs', 'base', '--follow');
    killed.child.kill('SIGKILL');
    await killed;
    await act('approve', request.id);
    await becomes('base', { attempts: [{ outcome: 'completed' }] });
    expect((await following).stdout).toMatch(
      /told +# Build the base part.* calls +\w+: node -e .* note +It waits for a human.* calls .*base\.txt.* says +I have reported/s,
    );
    night.configure({ prompts: { expiresIn: '1s' } });
    const dispatcher = handraise('work', '--agent', name);

    await becomes('right', { state: 'review' });
    expect((await handraise('task', 'diff', 'right')).stdout).toContain('right.txt');
    await act('task', 'request-changes', 'right', '--feedback', 'Paint it blue.');
    await becomes('right', { state: 'review', summary: 'Painted.' });
    await act('task', 'accept', 'right');

    const { block } = await becomes('top', { state: 'blocked' });
    expect(block.reason).toContain('late');
    expect(night.has('../late')).toBe(false);
    await act('task', 'unblock', 'top', '--approve');

    const { pause } = await becomes('flag', { state: 'scheduled', pause: { agent: name } });
    expect(Math.abs(Date.parse(pause.until) - resetsAt)).toBeLessThan(60_000);
    isLimited = false;
    await act('task', 'unblock', 'flag');
    await becomes('flag', { state: 'done' });
    dispatcher.child.kill('SIGINT');
    expect((await dispatcher).stdout).toContain('Stopped: 5 done.');

    await act('task', 'merge', '--all');
    expect(String(night.git('ls-tree', '--name-only', 'main')).match(/\w+(?=\.txt)/g)).toEqual(
      'base blue flag left mended pole right top'.split(' '),
    );
    for (const file of ['answered', 'late']) expect(readFileSync(join(night.root, file), 'utf8')).toBe('ran');
    expect(heard.left).toContain('The left part is crooked');
    expect(heard.right).toContain('Paint it blue.');
    expect(heard.top).toContain('A human has now approved this call');

    const tasks = await board.list();
    expect(
      Object.fromEntries(tasks.map(({ key, attempts }) => [key, attempts.map(({ outcome }) => outcome)])),
    ).toEqual({
      base: ['completed'],
      left: ['failed', 'completed'],
      right: ['completed', 'completed'],
      top: ['blocked', 'completed'],
      flag: ['paused', 'completed'],
    });
    // The stand-in counts twenty tokens for each step.
    const STEPS = { base: 4, left: 6, right: 6, top: 6, flag: 4 };
    for (const { key, attempts, usage } of tasks) {
      expect(new Set(attempts.map(({ conversation }) => conversation.id)).size).toBe(1);
      expect([key, usage.inputTokens + usage.outputTokens]).toEqual([key, 20 * STEPS[key]]);
      expect((await handraise('task', 'show', key)).stdout).toMatch(/\d+ tokens/);
    }
  },
);
