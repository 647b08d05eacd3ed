import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localTime } from '../../src/text/local-time.js';
import { git, newRepository } from '../board/repository.js';
import { pausedSinceYesterday } from '../board/support.js';
import { scratchFolder } from '../support/scratch.js';
import { openDesk } from './desk.js';

async function openBoard() {
  const desk = await openDesk();
  const board = desk.hr.board();
  return {
    ...desk,
    board,
    task: (...args) => desk.handraise('task', ...args),
    /** Adds a task and claims it. `inside` runs a command as its worker would. */
    claimed: async (key) => {
      const { id, session } = await board.add({ title: `Do ${key}`, key });
      const { attempt } = await board.claim({ worker: 'bot', detached: true });
      const env = { HANDRAISE_TASK: id, HANDRAISE_ATTEMPT: attempt.token, HANDRAISE_SESSION: session };
      return { id, session, attempt, inside: (...args) => desk.launch([...desk.bin, ...args], env) };
    },
  };
}

test('add prints the id alone, and takes a parent by the start of its id', async () => {
  const { task, hr } = await openBoard();
  const board = hr.board('night');
  const parent = await board.add({ title: 'First' });
  const flags = ['--priority', '-2', '--key', 'second', '--workspace', 'scratch'];

  const added = await task('--board', 'night', 'add', 'Second', '--after', parent.id.slice(0, 6), ...flags);

  const stored = await board.get('second');
  expect(added).toEqual({ code: 0, stdout: `${stored.id}\n`, stderr: '' });
  expect(stored).toMatchObject({ after: [parent.id], priority: -2, workspace: { type: 'scratch' } });
});

test('a plan loads once, and one with a mistake adds nothing', async () => {
  const { task, folder, board } = await openBoard();
  writeFileSync(join(folder, 'bad.yaml'), 'tasks:\n- title: A\n- { title: B, after: C }\n');
  writeFileSync(join(folder, 'plan.yaml'), 'tasks:\n- title: A\n- { title: B, after: A }\n');

  expect(await task('load', 'bad.yaml')).toMatchObject({ code: 1, stderr: expect.stringContaining('"C"') });
  expect(await board.list()).toEqual([]);
  expect((await task('load', 'plan.yaml')).stdout).toBe('Added 2 tasks.\n');
  expect(JSON.parse((await task('load', 'plan.yaml', '--json')).stdout).added).toBe(0);
});

test('usage is shown for each attempt, task and board, with what is unknown or partial', async () => {
  const { task, claimed } = await openBoard();
  const { attempt } = await claimed('one');
  await attempt.record({ usage: { inputTokens: 1200, outputTokens: 80, costUsd: 0.0312 } });
  await attempt.complete();
  await (await claimed('two')).attempt.complete();

  const [own, all] = [
    '1,200 tokens in, 80 out, $0.031',
    'at least 1,200 tokens in, at least 80 out, at least $0.031',
  ];
  expect((await task('usage')).stdout).toBe(`one     ${own}\ntwo     unknown\nIn all  ${all}\n`);
  expect(JSON.parse((await task('usage', '--json')).stdout)).toMatchObject({ costUsd: 0.0312 });
  expect((await task()).stdout).toContain(`Do one  ${own}\n  two  Do two\n\nThe board has used ${all}.`);
  expect((await task('show', 'two')).stdout).toContain('Usage\n  unknown');
});

test('a pause shows on every task that it holds, with the line that ends it', async () => {
  const { task, board, claimed } = await openBoard();
  const { id, attempt } = await claimed('one');
  await board.add({ title: 'Do two', key: 'two' });
  await attempt.pause({ reason: 'No more' });

  expect((await task()).stdout).toMatch(
    /^Paused by a usage limit \(2\)\n(.*until .+ \(in \w+\) {2}bot is paused by a usage limit. No more\.\n){2}$/,
  );
  expect((await task('show', 'two')).stdout).toContain(` task unblock ${id}`);
  expect((await task('unblock', 'two')).stderr).toContain(`To end the pause, unblock ${id}.`);
  expect((await task('unblock', id)).code).toBe(0);
  expect((await task()).stdout).toMatch(/^Ready \(2\)/);
});

test('a pause that has come before a human says when it ends', async () => {
  const { task, home } = await openBoard();
  const until = await pausedSinceYesterday(home);
  expect((await task('show', 'a')).stdout).toContain(
    `Paused by a usage limit, until ${localTime(until, Date.now())}`,
  );
});

test('a merge of all says what it has left out', async () => {
  const { task, board } = await openBoard();
  const repository = newRepository();
  const { id } = await board.add({ title: 'A', key: 'a', workspace: { worktree: repository } });
  await board.work({ handler: (_, { cwd }) => writeFileSync(join(cwd, 'a'), ''), drain: true });
  await board.add({ title: 'B' });
  expect((await task('merge', '--all')).stderr).toContain('Not done, so not merged: 1 ready.');
  git(repository, 'reset', '--hard', 'HEAD^');
  expect((await task('merge', '--all')).stderr).toMatch(
    new RegExp(`their commits: a\\.[^]* task merge ${id}`),
  );
});

test('an archive says so if it puts away work that is not merged', async () => {
  const { task, board } = await openBoard();
  const { id } = await board.add({ title: 'A', workspace: { worktree: newRepository() } });
  await board.work({ handler: (_, { cwd }) => writeFileSync(join(cwd, 'a'), ''), drain: true });
  expect((await task('archive', id)).stderr).toMatch(new RegExp(`has not merged[^]* task merge ${id}`));
});

test("a task that a driven agent adds or loads has that agent's kind of workspace, and does not escape its check", async () => {
  const { launch, bin, board } = await openBoard();
  const repository = newRepository();
  const { id } = await board.add({ title: 'A', workspace: { worktree: repository }, check: 'true' });
  const plan = join(scratchFolder(), 'plan.yaml');
  writeFileSync(plan, 'tasks: [{ title: C, key: c }]');
  const driven = { HANDRAISE_TASK: id, HANDRAISE_DRIVEN: '1' };
  await launch([...bin, 'task', 'add', 'B', '--key', 'b'], driven).ended;
  await launch([...bin, 'task', 'load', plan], driven).ended;
  for (const key of ['b', 'c'])
    expect(await board.get(key)).toMatchObject({ workspace: { repository }, review: true });

  const add = (...flags) => launch([...bin, 'task', 'add', 'D', ...flags], driven).ended;
  expect((await add('--folder', repository)).stderr).toContain('that is for a human to do');
  expect((await add('--worktree', newRepository())).stderr).toContain('that is for a human to do');
  expect((await add('--worktree', repository)).code).toBe(0);
  expect(await board.list()).toHaveLength(4);
});

test('a driven agent that asks for a worktree of where it is gets one of its own repository', async () => {
  const { launch, bin, board } = await openBoard();
  const repository = newRepository();
  const { id } = await board.add({ title: 'A', workspace: { worktree: repository } });
  async function handler(_, { cwd }) {
    if (await board.get('b')) return;
    const driven = { HANDRAISE_TASK: id, HANDRAISE_DRIVEN: '1' };
    await launch([...bin, 'task', 'add', 'B', '--key', 'b', '--worktree', cwd], driven).ended;
  }
  await board.work({ handler, drain: true });
  expect(await board.get('b')).toMatchObject({ workspace: { repository } });
});

test('an agent that a dispatcher drives cannot claim another task', async () => {
  const { launch, bin, board, claimed } = await openBoard();
  const { id } = await claimed('one');
  await board.add({ title: 'Do two', key: 'two' });
  const claim = launch([...bin, 'task', 'claim'], { HANDRAISE_TASK: id, HANDRAISE_DRIVEN: '1' });
  expect((await claim.ended).stderr).toContain('cannot claim another');
  expect((await board.get('two')).state).toBe('ready');
});

test("the list puts what waits on a human first, and an agent's text stays text", async () => {
  const { task, board, claimed } = await openBoard();
  await (await claimed('one')).attempt.complete();
  await (await claimed('two')).attempt.block({ reason: 'Need a key\x1b[2J' });
  await board.add({ title: 'Do end', key: 'end', after: 'two' });

  expect((await task()).stdout.split('\n')).toEqual([
    'Waits on a human (1)',
    String.raw`  two  Do two  blocked  Need a key\x1b[2J`,
    '',
    'Todo (1)',
    '  end  Do end  It waits for two (blocked).',
    '',
    'Done (1)',
    '  one  Do one',
    '',
  ]);
  expect(JSON.parse((await task('--json')).stdout)).toEqual(await board.list());
});

test('show says why a task waits, and its last line moves it when pasted elsewhere', async () => {
  const { task, hr, launch } = await openBoard();
  const board = hr.board('night');
  await board.add({ title: 'Old', key: 'old' });
  await board.add({ title: 'New', key: 'new', after: 'old' });
  await board.cancel('old');

  const { stdout } = await task('show', 'new', '--board', 'night');
  await launch(['sh', '-c', stdout.trimEnd().split('\n').at(-1)], { HANDRAISE_HOME: undefined }).ended;

  expect(stdout).toContain('old was cancelled, and will never be done.');
  expect((await board.get('new')).state).toBe('ready');
});

test('a claim outlives its command, and its token reports once', async () => {
  const { task, board } = await openBoard();
  await board.add({ title: 'Sweep', key: 'sweep' });

  const { stdout } = await task('claim');
  const [, token] = stdout.match(/HANDRAISE_ATTEMPT=(\w+)/);

  expect(stdout).toContain('\n# Sweep\n');
  expect((await task('heartbeat', 'sweep', '--attempt', token)).code).toBe(0);
  expect((await task('complete', 'sweep', '--attempt', token, '--summary', 'Swept')).code).toBe(0);
  expect(await task('fail', 'sweep', '--attempt', token, '--json')).toMatchObject({
    code: 1,
    stdout: '{"status":"stale"}\n',
    stderr: expect.stringContaining('that attempt is over'),
  });
  expect(await board.get('sweep')).toMatchObject({ state: 'done', summary: 'Swept' });
});

test.each([
  ['complete', '--summary', 'completed'],
  ['request-review', '--summary', 'review'],
  ['block', '--reason', 'blocked'],
  ['fail', '--reason', 'failed'],
])('inside a worker, %s needs no task and no token', async (verb, flag, outcome) => {
  const { board, claimed } = await openBoard();
  const { inside } = await claimed('job');

  expect((await inside('task', verb, flag, 'My words').ended).code).toBe(0);

  expect((await board.get('job')).attempts).toMatchObject([{ outcome, text: 'My words' }]);
});

test('a stale worker cannot block its task', async () => {
  const { board, claimed } = await openBoard();
  const { inside, attempt } = await claimed('job');
  await attempt.requestReview();

  expect((await inside('task', 'block', '--reason', 'Late').ended).code).toBe(1);

  expect((await board.get('job')).state).toBe('review');
});

test("a worker asks in its task's session", async () => {
  const { board, claimed } = await openBoard();
  const { inside } = await claimed('job');

  const id = await inside('ask', 'May I?').promptId();

  expect((await board.get('job')).attempt.prompts).toEqual([id]);
});

test('a report with no token says what a human can do instead', async () => {
  const { task, claimed } = await openBoard();
  const { id, attempt } = await claimed('job');
  await attempt.requestReview();

  const { code, stderr } = await task('complete', 'job');

  expect(code).toBe(1);
  expect(stderr).toContain('--attempt TOKEN');
  expect(stderr).toContain(`task accept ${id}`);
});

test("a human's words reach the task, and the journal names them", async () => {
  const { task, handraise, board, claimed } = await openBoard();
  const { id, attempt } = await claimed('job');
  await attempt.requestReview();

  await task('request-changes', 'job', '--feedback', 'Shorter');
  await task('block', 'job', '--reason', 'Hold on', '--by', 'bo');
  await task('unblock', 'job', '--note', 'Go');

  expect((await board.get('job')).comments).toMatchObject([
    { kind: 'feedback', by: 'ann', text: 'Shorter' },
    { kind: 'unblock', by: 'ann', text: 'Go' },
  ]);
  const { stdout } = await handraise('log', '--id', id.slice(0, 6));
  expect(stdout).toMatch(/block +→ blocked +\[default\] by bo \(Hold on\)/);
});

test.each([
  [['accept', 'a'], 'Only a task in review can be accepted, and the state of a (A) is ready.'],
  [['cancel', 'no-such'], 'No task on the board "default" has the key "no-such"'],
  [['link', 'a', '--after', 'b'], '"a" after "b" after "a"'],
  [['logs', 'a'], 'a (A) has had no attempt yet.'],
])('%j is refused, and changes nothing', async (args, sentence) => {
  const { task, board } = await openBoard();
  await board.add({ title: 'A', key: 'a' });
  await board.add({ title: 'B', key: 'b', after: 'a' });
  const before = await board.list();

  expect(await task(...args)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(sentence) });

  expect(await board.list()).toEqual(before);
});

test('link, comment, accept, cancel and archive each do their deed, and say so', async () => {
  const { task, board, claimed } = await openBoard();
  await (await claimed('one')).attempt.requestReview();
  await board.add({ title: 'Do two', key: 'two' });

  for (const { args, says } of [
    { args: ['link', 'two', '--after', 'one'], says: 'Linked two (Do two). Its state is todo.' },
    { args: ['comment', 'two', 'Mind', 'the gap'], says: 'Commented on two (Do two). Its state is todo.' },
    { args: ['accept', 'one'], says: 'Accepted one (Do one). Its state is done.' },
    {
      args: ['cancel', 'two', '--reason', 'No need'],
      says: 'Cancelled two (Do two). Its state is cancelled.',
    },
    { args: ['archive', 'one'], says: 'Archived one (Do one). Its state is archived.' },
  ]) {
    expect(await task(...args)).toEqual({ code: 0, stdout: `${says}\n`, stderr: '' });
  }

  expect(await board.list()).toMatchObject([
    { key: 'two', after: [(await board.get('one')).id], comments: [{ by: 'ann', text: 'Mind the gap' }] },
  ]);
});

test("show has both a worker's reason and the question that it missed, and offers no approval", async () => {
  const { task, hr, claimed } = await openBoard();
  const { attempt, session } = await claimed('job');
  await hr.session(session).question({ title: 'Which port?', expiresIn: 1 });
  await attempt.block({ reason: 'I cannot guess' });

  const { stdout } = await task('show', 'job');

  expect(stdout).toMatch(/I cannot guess[^]*Which port\?[^]*--note ANSWER/);
  expect(stdout).not.toContain('--approve');
});

test.for([undefined, { group: 'leads' }])(
  'show offers to approve a missed call only if it had no approvers: %j',
  async (approvers) => {
    const { task, hr, claimed } = await openBoard();
    const { attempt, session } = await claimed('job');
    await hr.session(session).raise({ title: 'Refund?', tool: 'refund', approvers });
    await attempt.complete();

    const { stdout } = await task('show', 'job');

    expect(stdout).toContain('Refund?');
    expect([stdout.includes('--approve'), stdout.includes('approved or not')]).toEqual([
      !approvers,
      !approvers,
    ]);
  },
);

test("a worker's prompt is shown with its task", async () => {
  const { hr, handraise, claimed } = await openBoard();
  const { id } = await hr.session((await claimed('one')).session).raise({ title: 'May I?' });
  expect((await handraise('prompts', id)).stdout).toContain('\nfor the task "Do one"\nMay I?\n');
});
