import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { history, openRuntime } from '../support/runtime.js';
import { kettleMachine } from '../actors/kettle.js';
import { openDesk } from './desk.js';

const raiseMany = (session, count, request = {}) =>
  Promise.all(Array.from({ length: count }, (_, n) => session.raise({ title: `Step ${n}?`, ...request })));

test('an id may be shortened, in any case, and an ambiguous or unknown one names the candidates', async () => {
  const { hr, session, handraise } = await openDesk();
  // There are 32 first characters, so two of these share one.
  const ids = (await raiseMany(session, 33)).map(({ id }) => id);
  const [shared] = ids.find((id) => ids.some((other) => other !== id && other[0] === id[0]));
  const twins = ids.filter((id) => id.startsWith(shared));

  const ambiguous = await handraise('approve', shared);
  const unknown = await handraise('approve', 'ouch', '--json');
  expect(ambiguous.code).toBe(1);
  expect(ambiguous.stderr.match(/(?<=^  )\w{14}/gm)).toEqual(twins);
  expect(unknown).toMatchObject({ code: 1, stdout: '{"status":"notFound"}\n' });
  expect(unknown.stderr).toMatch(/starts with "ouch". These are waiting:\n {2}\w{14} {2}pending {2}Step 0\?/);
  expect(await hr.inbox()).toHaveLength(33);

  expect((await handraise('approve', ids[0].slice(0, 9).toUpperCase())).code).toBe(0);
  expect(await hr.prompts.get(ids[0])).toMatchObject({ state: 'approved', by: 'ann' });
});

test('an answer that comes second is refused, and says whose stands', async () => {
  const { hr, session, handraise } = await openDesk();
  const { id } = await session.raise({ title: 'Deploy?' });
  await hr.prompts.deny(id, { by: 'bob' });

  expect(await handraise('--json', 'approve', id)).toEqual({
    code: 1,
    stdout: '{"status":"conflict"}\n',
    stderr: `handraise: Too late: ${id} has another answer, from bob. Its state is denied.\n`,
  });
});

test('a remembered approval is listed as a grant, until it is revoked', async () => {
  const { hr, session, handraise } = await openDesk();
  const { id } = await session.raise({ title: 'Read?', tool: 'read', input: { path: 'a' } });

  await handraise('approve', id, '--remember', 'session', '--any-input');
  expect((await handraise('grants')).stdout).toContain(`${id}  agent    ann  read with any input\n`);
  expect(JSON.parse((await handraise('grants', '--json')).stdout)).toEqual(await hr.grants.list());

  expect((await handraise('grants', 'revoke', id.slice(0, 3))).stdout).toBe(
    `Revoked ${id}: read with any input\n`,
  );
  expect(await hr.grants.list()).toEqual([]);
});

test('a grant for a command shows the folder and the host that it is tied to', async () => {
  const { hr, session, handraise } = await openDesk();
  const input = { command: ['make'], cwd: '/srv', host: 'box' };
  const { id } = await session.raise({ title: 'Build?', tool: 'shell', input });
  await hr.prompts.approve(id, { remember: 'always' });

  expect((await handraise('grants')).stdout).toContain('$ make · {"cwd":"/srv","host":"box"}\n');
});

test('an edit is kept as it was typed, and shown beside what was asked for', async () => {
  const { session, handraise } = await openDesk();
  const { id } = await session.raise({ title: 'Refund?', tool: 'refund', input: { amount: 90 } });

  await handraise('approve', id, '--input', '{"amount": 20.50, "order": "\\"9007199254740993"}');

  expect((await handraise('prompts', id)).stdout).toMatch(
    /amount: 20.5\n.*9007199254740993"\n\nThat is an edit by ann. The request was:\n {2}amount: 90\n\n\S+ {2}ann edited it and approved, via cli\n$/,
  );
});

test('prompts and inbox list what waits, with the common options on either side of the verb', async () => {
  const { hr, session, home, handraise } = await openDesk();
  const [waiting, denied] = await raiseMany(session, 2);
  await hr.prompts.deny(denied.id);

  const [listed, inbox, all, elsewhere] = await Promise.all([
    handraise('prompts'),
    handraise('--home', 'other', 'inbox', '--home', home, '--json'),
    handraise('--json', 'prompts', '--all'),
    handraise('--home', 'other', 'inbox'),
  ]);

  expect(listed.stdout).toMatch(new RegExp(`^ID .*\n${waiting.id} +pending +\\w+ +agent +Step 0\\?\n$`));
  expect(JSON.parse(inbox.stdout)).toEqual(await hr.inbox());
  expect(JSON.parse(all.stdout)).toEqual(await hr.prompts.list());
  expect(elsewhere).toEqual({ code: 0, stdout: '', stderr: 'handraise: Nothing is waiting on a human.\n' });
});

test("an agent's text is shown as text by every command", async () => {
  const { hr, handraise } = await openDesk();
  const text = 'a\x1b[2J\u202e\u009b\nb';
  const { id } = await hr.session(text).raise({ title: text, tool: text, input: { [text]: text } });
  await hr.prompts.deny(id, { by: text, reason: text });

  const commands = [
    ['prompts', '--all'],
    ['prompts', id],
    ['log'],
    ['log', '--json'],
    ['approve', id],
    [text],
  ];
  for (const { stdout, stderr } of await Promise.all(commands.map((args) => handraise(...args)))) {
    expect(stdout + stderr).toContain(String.raw`[2J\u202e\u009b`);
    expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Control}\p{Format}]/u);
  }
});

test('log prints the history, and with --follow goes on', async () => {
  const { hr, session, start, handraise } = await openDesk();
  const { id } = await session.raise({ title: 'Deploy?' });
  const log = start('log', '--follow');
  await log.says('stdout', `${id}  raise +→ pending +\\[agent\\] Deploy\\?`);

  await hr.prompts.deny(id, { by: 'bob', reason: 'No.' });

  await log.says('stdout', `${id}  deny +→ denied +\\[agent\\] by bob \\(No\\.\\)`);
  const { stdout } = await handraise('log', '--json');
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(await history(hr));
});

test('large output arrives whole, and a closed pipe ends the command quietly', async () => {
  const { session, start, handraise } = await openDesk();
  await raiseMany(session, 20, { input: 'x'.repeat(100_000) });

  expect(JSON.parse((await handraise('prompts', '--json')).stdout)).toHaveLength(20);
  for (const args of [['prompts'], ['log', '--follow']]) {
    const command = start(...args);
    command.child.stdout.destroy();
    expect(await command.ended).toMatchObject({ code: 0, stderr: '' });
  }
});

test.each([
  [['ask', 'x', '--expires-in', '5'], 'Write 5s for seconds or 5m for minutes.'],
  [['run', '--wait', 'soon', '--', 'true'], 'which is not a duration'],
  [['ask', 'x', '--input', '{'], 'It must be JSON'],
  [['ask', 'x', '--input', '{"order": 9007199254740993}'], '9007199254740993 would become 9007199254740992'],
  [['prompts', '--limit', '0'], 'It must be 1 or more.'],
  [['ask', 'x', '--question', '--tool', 't'], 'cannot be used with'],
  [['approve', ''], 'It must not be blank.'],
  [['approve', 'x', '--any-input'], "needs '--remember <scope>'"],
  [['settle', 'x'], "required option '--as <outcome>'"],
  [['aprove'], 'Did you mean approve?'],
])('%j is wrong usage', async (args, message) => {
  const { handraise } = await openDesk();

  expect(await handraise(...args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('a file that is not a store gets one line, and no stack', async () => {
  const { folder, handraise } = await openDesk();
  writeFileSync(join(folder, 'notes.txt'), 'Buy milk.\n'.repeat(100));

  const { code, stderr } = await handraise('prompts', '--store', 'notes.txt');

  expect(code).toBe(1);
  expect(stderr).toMatch(/^handraise: .*notes\.txt.*\n$/);
});

test('a home that is a file is named as the fault, and not the config inside it', async () => {
  const { folder, handraise } = await openDesk();
  writeFileSync(join(folder, 'notes.txt'), 'Buy milk.\n');

  expect(await handraise('prompts', '--home', 'notes.txt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('notes.txt is not a folder'),
  });
});

test("the log finds a user's machine by its id, and its actor by its exact id", async () => {
  const { hr, handraise } = await openDesk();
  for (const id of ['Kitchen', 'Kitchen 2']) await hr.actors(kettleMachine).get(id);
  const { stdout } = await handraise('log', '--kind', 'kettle', '--id', 'Kitchen', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ kind: 'kettle', id: 'Kitchen', to: 'cold' });
  expect(await handraise('log', '--kind', 'kettles')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no kind "kettles".*\bkettle$/ms),
  });
});

test('a settlement of an earlier run, and an edit that a rule denies, are refused in words', async () => {
  const { hr, session, home, handraise } = await openDesk();
  writeFileSync(join(home, 'config.yaml'), 'rules: [{ deny: shell, command: rm }]');
  const { id } = await session.raise({ title: 'Run?', tool: 'shell', input: { command: 'ls' } });

  expect(await handraise('settle', id, '--as', 'done', '--run', '2')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not its latest run'),
  });
  expect(await handraise('approve', id, '--input', '{"command":"rm x"}')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${id} is now denied. Denied by the rule`),
  });
  expect((await hr.prompts.get(id)).state).toBe('denied');
});

test('an approved call that nobody runs is listed, says what to start, and is taken back', async () => {
  const { hr, home, handraise } = await openDesk();
  const { session } = await openRuntime({
    home,
    clock: systemClock,
    config: { prompts: { notRunAfter: 1 } },
  });
  const { id } = await session.propose({ tool: 'refund', key: 1 });
  await hr.prompts.approve((await session.raise({ title: 'Over and done' })).id);
  await hr.prompts.approve(id, { by: 'ada' });

  expect((await handraise('prompts')).stdout).toMatch(
    new RegExp(`^ID.*\\n${id} +approved, not run +(23h|1d|24h).*\\n$`),
  );
  const shown = await handraise('prompts', id);
  expect(shown.stdout + shown.stderr).toMatch(
    /approved by ada, and has not run\. Start its asker[^]*To take it back: .* deny /,
  );
  const denied = await handraise('deny', id);
  expect(denied.stdout + denied.stderr).toContain(`Took back the approval of ${id}`);
});
