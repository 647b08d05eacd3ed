import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from './agents.js';
import { openDesk } from './desk.js';

const DIALOG = /Do you want to proceed/;

function setPermissions({ home }, permissions) {
  const file = join(home, '.claude/settings.json');
  write(file, { ...JSON.parse(readFileSync(file, 'utf8')), permissions });
}

/** Thirty calls of an everyday piece of work. */
function ordinaryWork({ project, shell }) {
  write(join(project, 'package.json'), { scripts: { test: 'true', lint: 'true' } });
  const calls = ['cart', 'tax', 'stock', 'order'].flatMap((name) => {
    const file_path = join(project, `src/${name}.js`);
    write(file_path, 'export const limit = 1;\n');
    return [
      { tool: 'Read', input: { file_path } },
      { tool: 'Edit', input: { file_path, old_string: '1', new_string: '2' } },
      { tool: 'Write', input: { file_path: join(project, `${name}.md`), content: `# ${name}\n` } },
      shell(`grep -n limit src/${name}.js`),
      shell(`git add src/${name}.js`),
    ];
  });
  const lines = [
    'ls -la',
    'git status',
    'git log --all --oneline',
    'git diff --stat && git status',
    'wc -l src/*.js',
  ];
  const more = [
    'npm test 2>&1 | tail -20',
    'npm run lint',
    'cat package.json',
    'mkdir -p docs',
    'node src/cart.js',
  ];
  return [...calls, ...[...lines, ...more].map(shell)];
}

test.for([
  { defaultMode: 'acceptEdits', allow: ['Bash(npm test *)', 'Bash(npm run lint)', 'Bash(git add *)'] },
  { defaultMode: 'default' },
])(
  'thirty calls put as many prompts in the inbox as Claude alone would show, in $defaultMode',
  async (permissions) => {
    // With no terminal, Claude alone refuses and lists each call that it would have asked about.
    const alone = await openDesk('claude', { connect: false });
    setPermissions(alone, permissions);
    const calls = ordinaryWork(alone);
    const { permission_denials: asked } = JSON.parse((await alone.headless(calls)).stdout);
    expect(calls).toHaveLength(30);
    expect(asked.length).toBeGreaterThan(0);

    const desk = await openDesk('claude', { rules: [{ deny: 'any_shell', command: 'git push --force' }] });
    setPermissions(desk, permissions);
    const notifier = desk.hr.notify({ handler: ({ id }) => desk.hr.prompts.approve(id) });
    await desk.interactive([...ordinaryWork(desk), 'That was thirty.']).shows('That was thirty.');
    await notifier.stop();

    const prompts = await desk.hr.prompts.list();
    const subject = (tool, input) => `${tool} ${input.command ?? input.file_path.split('/').at(-1)}`;
    expect(prompts.map(({ tool, input }) => subject(tool, input))).toEqual(
      asked.map((one) => subject(one.tool_name, one.tool_input)),
    );
    expect(new Set(prompts.map(({ state }) => state))).toEqual(new Set(['succeeded']));
    console.log(
      `In ${permissions.defaultMode}, Claude alone asks ${asked.length} times, and the inbox got ${prompts.length}.`,
    );
  },
);

test('an approval, a denial with its reason and an edit close its dialog', async () => {
  const { hr, shell, has, ...desk } = await openDesk('claude');
  const terminal = desk.interactive([shell('touch one'), shell('touch two'), shell('touch three')]);

  const first = await desk.prompt('touch one');
  await terminal.shows(DIALOG);
  await desk.sessionBecomes('waiting');
  expect(Date.parse(first.expiresAt) - Date.now()).toBeGreaterThan(7 * 86_400_000);
  await desk.handraise('approve', first.id);
  await desk.handraise('deny', (await desk.prompt('touch two')).id, '--reason', 'Not on a Friday');
  await hr.prompts.approve((await desk.prompt('touch three')).id, { input: { command: 'touch edited' } });

  await terminal.shows('All done.');
  expect(['one', 'two', 'three', 'edited'].filter(has)).toEqual(['one', 'edited']);
  expect(desk.model.heard).toContain('Not on a Friday');
  expect(desk.model.heard).toContain('A human edited');
  await desk.sessionBecomes('idle');
  expect((await desk.handraise('sessions')).stdout).toMatch(
    /claude:shop:\w+ +idle .* shop +main +All done\./,
  );
  expect(terminal.screen()).not.toMatch(/hook error/i);
});

test("a call that its own settings allow waits for a rule's approvers", async () => {
  const rules = [
    { ask: 'any_shell', command: 'touch kept', approvers: { people: ['fay', 'gus'], count: 2 } },
  ];
  const { hr, shell, has, ...desk } = await openDesk('claude', { rules });
  setPermissions(desk, { allow: ['Bash'] });
  const terminal = desk.interactive([shell('touch fine'), shell('touch kept')]);

  const { id } = await desk.prompt('touch kept');
  await hr.prompts.approve(id, { by: 'fay' });
  expect(['fine', 'kept'].filter(has)).toEqual(['fine']);
  await hr.prompts.approve(id, { by: 'gus' });

  await terminal.shows('All done.');
  expect(has('kept')).toBe(true);
});

test('questions and a plan are answered from the inbox, with no second dialog', async () => {
  const { hr, model, ...desk } = await openDesk('claude', { rules: [{ allow: '*' }] });
  const options = (...labels) => labels.map((label) => ({ label, description: `All about ${label}` }));
  const questions = [
    {
      question: 'Which database?',
      header: 'Store',
      multiSelect: false,
      options: options('PostgreSQL', 'SQLite'),
    },
    {
      question: 'Which extras?',
      header: 'Extras',
      multiSelect: true,
      options: options('Logs', 'Tests', 'Docs'),
    },
  ];
  const writePlan = (content) => () => ({
    tool: 'Write',
    input: { file_path: /\/[\w/.-]+\/plans\/[\w-]+\.md/.exec(model.heard)[0], content },
  });
  const propose = { tool: 'ExitPlanMode', input: {} };
  const terminal = desk.interactive(
    [
      { tool: 'AskUserQuestion', input: { questions } },
      writePlan('# Plan\nDrop the table.'),
      propose,
      writePlan('# Plan\nAdd an index.'),
      propose,
    ],
    '--permission-mode',
    'plan',
  );

  const which = await desk.prompt('Which database?');
  expect(which).toMatchObject({ kind: 'question', choices: ['PostgreSQL', 'SQLite'] });
  await hr.prompts.reply(which.id, 'SQLite');
  await hr.prompts.reply((await desk.prompt('Which extras?')).id, '1, 3');
  await hr.prompts.deny((await desk.prompt('Drop the table.')).id, { reason: 'Keep the data' });
  const plan = await desk.prompt('Add an index.');
  expect((await desk.handraise('prompts', plan.id)).stdout).toContain('│ # Plan\n  │ Add an index.');
  await hr.prompts.approve(plan.id);

  await terminal.shows('All done.');
  for (const words of [
    /Which database\?\W+SQLite/,
    /Which extras\?\W+Logs, Docs/,
    /Keep the data/,
    /approved your plan/,
  ])
    expect(model.heard).toMatch(words);
});

test('an answer at its terminal clears the inbox, even while the command still runs', async () => {
  const { hr, shell, has, ...desk } = await openDesk('claude');
  const terminal = desk.interactive([shell('sh -c "until [ -e go-on ]; do sleep 0.1; done"'), 'It has run.']);

  await desk.prompt('go-on');
  await terminal.answer(DIALOG, 'Enter');
  await desk.inboxEmpties();
  await desk.sessionBecomes('working');
  desk.model.script[1] = shell('touch refused');
  writeFileSync(join(desk.project, 'go-on'), '');

  await desk.prompt('touch refused');
  await terminal.answer(DIALOG, 'Escape');
  await desk.inboxEmpties();
  await desk.sessionBecomes('idle');
  expect(has('refused')).toBe(false);
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(['cancelled', 'cancelled']);
});

test.for(['Claude', 'Claude and its hook'])('kill -9 of %s leaves no prompt behind', async (victims) => {
  const { hr, shell, has, ...desk } = await openDesk('claude');
  const terminal = desk.interactive([shell('touch never')]);
  const { id } = await desk.prompt('touch never');
  await desk.sessionBecomes('waiting');

  const hooks = victims === 'Claude' ? [] : desk.pidsOf('agent-hook');
  expect(hooks).toHaveLength(victims === 'Claude' ? 0 : 1);
  for (const pid of [...hooks, terminal.pid]) process.kill(pid, 'SIGKILL');

  await desk.inboxEmpties();
  await desk.sessionBecomes('gone');
  expect(await hr.prompts.approve(id)).toEqual({ status: 'cancelled' });
  expect(has('never')).toBe(false);
});

test('rules and prefixes answer what stays in the project, and never what its own ask rule names', async () => {
  const rules = [
    { allow: 'Read' },
    ...['touch', 'git stash'].map((command) => ({ allow: 'any_shell', command })),
  ];
  const { hr, shell, has, ...desk } = await openDesk('claude', {
    rules,
  });
  setPermissions(desk, { defaultMode: 'default', ask: ['Bash(git stash *)'] });
  write(join(desk.root, 'secret'), 'x');
  write(join(desk.project, 'make.js'), '');
  const run = desk.headless([
    shell('touch a 2>&1 && touch b'),
    shell('touch ../c'),
    { tool: 'Read', input: { file_path: join(desk.root, 'secret') } },
    shell('touch d && git stash list'),
    shell('node make.js one'),
    shell('node make.js two && touch e'),
    shell('handraise ask "May I deploy?"'),
  ]);

  for (const shown of ['touch ../c', 'secret', 'git stash list'])
    await hr.prompts.deny((await desk.prompt(shown)).id);
  const approval = await desk.handraise(
    'approve',
    (await desk.prompt('make.js one')).id,
    '--remember',
    'project',
  );
  expect(approval.stdout).toContain(`granted "node make.js" with any arguments, in ${desk.project}`);
  const own = await desk.prompt('May I deploy?');
  expect(own.title).toBe('May I deploy?');
  await hr.prompts.approve(own.id);

  await run;
  expect(['a', 'b', '../c', 'd', 'e'].filter(has)).toEqual(['a', 'b', 'e']);
});

test('a call that may be what a deny rule names is asked about, though Claude would allow it', async () => {
  const { hr, shell, has, ...desk } = await openDesk('claude', {
    rules: [{ deny: 'Bash', command: 'rm --force' }],
  });
  setPermissions(desk, { defaultMode: 'default', allow: ['Bash'] });
  const terminal = desk.interactive([shell('cat > kept <<EOF\nhello\nEOF'), shell('rm -f kept')]);

  await hr.prompts.deny((await desk.prompt('rm -f kept')).id);
  await terminal.shows('All done.');
  expect(has('kept')).toBe(true);
  expect(await hr.prompts.list()).toHaveLength(1);
});

test("a subagent's request goes to an inbox that is open, and otherwise to the terminal, to which the inbox points", async () => {
  const { shell, has, model, ...desk } = await openDesk('claude');
  // With no default mode of the user's, Claude shows no dialog of its own about that when the turn ends.
  setPermissions(desk, undefined);
  const inbox = desk.openTerminal(['handraise', 'inbox']);
  await inbox.shows('Nothing is waiting');
  const either = (main, subagent) => () => (model.heard.includes('Look into it') ? main : subagent);
  const errand = { description: 'Look into it', prompt: 'Do the errand', subagent_type: 'general-purpose' };
  const begin = () =>
    model.heard.includes('Do the errand') ? shell('touch one') : { tool: 'Agent', input: errand };
  const terminal = desk.interactive(
    [begin, either('It is under way.', shell('touch two'))],
    '--permission-mode',
    'default',
  );

  await inbox.shows(/claude:shop:\w+ on main asks to use Bash[^]*touch one/);
  await expect.poll(desk.sessions).toMatchObject([{ state: 'waiting', lastWords: 'It is under way.' }]);
  await inbox.answer(/command: "touch one"/, 'y');
  await desk.prompt('touch two');
  inbox.close();

  expect(await desk.prompt('Answer at its own terminal')).toMatchObject({ input: { command: 'touch two' } });
  await terminal.answer(DIALOG, 'Enter');
  await desk.inboxEmpties();
  await expect.poll(() => ['one', 'two'].filter(has)).toEqual(['one', 'two']);
});

test('while the human is away, a reply carries a turn on, and coming back releases it', async () => {
  const { hr, ...desk } = await openDesk('claude');
  await desk.handraise('away');
  const terminal = desk.interactive(['The cart is done.', 'The tax is done.']);

  await desk.handraise('reply', (await desk.prompt('The cart is done.')).id, 'Now the tax');
  const second = await desk.prompt('The tax is done.');
  expect(desk.model.heard).toContain('Now the tax');
  await desk.handraise('away', 'off');
  await desk.sessionBecomes('idle');
  expect(await hr.prompts.get(second.id)).toMatchObject({ state: 'cancelled' });
  await expect.poll(() => desk.pidsOf('agent-hook')).toEqual([]);
  await terminal.shows('The tax is done.');
});

test.for(['its store is broken', 'it has been removed'])(
  'its own dialog stays, and nothing is approved, when %s',
  async (fault) => {
    const { shell, has, ...desk } = await openDesk('claude', { rules: [{ allow: '*' }], connect: false });
    const store = join(desk.root, 'other.db');
    await desk.handraise('connect', 'claude', '--store', store);
    const settings = join(desk.home, '.claude/settings.json');
    if (fault === 'its store is broken') write(store, 'This is no database. '.repeat(100));
    else write(settings, readFileSync(settings, 'utf8').replaceAll('/dist/', '/removed/'));

    const terminal = desk.interactive([shell('touch asked')]);
    await terminal.shows(DIALOG);
    await expect.poll(() => desk.pidsOf('agent-hook')).toEqual([]);
    expect(has('asked')).toBe(false);
    await terminal.answer(DIALOG, 'Enter');
    await terminal.shows('All done.');
    expect(has('asked')).toBe(true);
  },
);

test('the hook of "hook install" still puts every call to the rules', async () => {
  const rules = [
    { allow: 'Read', input: { file_path: '**' } },
    { allow: 'Bash', command: 'git status' },
  ];
  const { hr, shell, ...desk } = await openDesk('claude', { rules, connect: false });
  await desk.handraise('hook', 'install');
  const [inside, outside] = [join(desk.project, 'notes'), join(desk.root, 'secret')];
  for (const file of [inside, outside]) write(file, 'x');
  const read = (file_path) => ({ tool: 'Read', input: { file_path } });
  const run = desk.headless([read(inside), shell('git status 2>&1'), shell('ls -la'), read(outside)]);

  await hr.prompts.approve((await desk.prompt('ls -la')).id);
  await hr.prompts.deny((await desk.prompt('secret')).id);
  await run;
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual([
    'approved',
    'approved',
    'succeeded',
    'denied',
  ]);
});
