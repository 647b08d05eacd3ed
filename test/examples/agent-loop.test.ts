import { execFileSync, execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { programPath } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';

// The example imports the built package, as a user's program does.
beforeAll(() => void execFileSync(process.execPath, ['scripts/build-if-stale.js']), 60_000);

/** The example leaves the terminal in line mode, so this is all it takes for a pipe to pass as one. */
const AS_TERMINAL = ['--import', 'data:text/javascript,process.stdin.isTTY=true'];

/** As `npm start` runs it. The other tests have its types stripped beforehand, as tsx triples a start. */
const FROM_SOURCE = ['--import', 'tsx', 'examples/agent-loop/main.ts'];

async function openExample({ config = '', program = [programPath('agent-loop')] } = {}) {
  const user = scratchFolder();
  const home = join(user, "agent's home");
  mkdirSync(home);
  writeFileSync(join(home, 'config.yaml'), config);
  const { hr } = await openRuntime({ home, clock: systemClock });
  const repository = join(home, 'agent-loop', 'repository');
  // A user with no git identity.
  const env = { PATH: process.env.PATH, HOME: user, USER: 'ada' };
  return {
    hr,
    home,
    repository,
    start: (flags = []) => startAgent([...flags, ...program], { ...env, HANDRAISE_HOME: home }),
    /** Runs a printed command in a terminal that knows nothing of the home. */
    paste: (line) => execSync(line.replace(/^npx handraise/, 'dist/bin.js'), { env }),
    commits: () =>
      execSync('git log --format=%s', { cwd: repository, env, encoding: 'utf8' }).trim().split('\n'),
    hasNotes: () => existsSync(join(repository, 'notes.txt')),
  };
}

function startAgent(args, env) {
  const child = spawn(process.execPath, args, {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  let unread = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (unread += text));
  const closed = once(child, 'close').then(([code, signal]) => code ?? signal);
  const kill = (signal) => {
    child.kill(signal);
    return closed;
  };
  onTestFinished(() => kill('SIGKILL'));

  /** Waits for output that matches, reads past it, and gives the pattern's group. */
  async function until(pattern) {
    for (let ended = false; ;) {
      const match = pattern.exec(unread);
      if (match) {
        unread = unread.slice(match.index + match[0].length);
        return match[1];
      }
      if (ended) throw new Error(`The agent ended before ${pattern}, with:\n${unread}`);
      ended = await Promise.race([once(child.stdout, 'data').then(() => false), closed.then(() => true)]);
    }
  }

  return {
    pid: child.pid,
    closed,
    kill,
    until,
    nextPrompt: () => until(/Prompt (\S+) needs/),
    offered: (pattern) => until(new RegExp(`(npx handraise ${pattern}.*)\n`)),
    async answer(line) {
      await until(/Or here\..*\] /);
      child.stdin.write(`${line}\n`);
    },
    /** The rest of the output of a run that ends well. */
    async rest() {
      expect(await closed).toBe(0);
      return unread;
    },
  };
}

/** Approves the commit, and has git kill the agent at the given hook: inside the guarded call. */
async function killDuringCommit({ hr, repository, start }, hook) {
  const agent = start();
  const id = await agent.nextPrompt();
  mkdirSync(join(repository, '.git/hooks'), { recursive: true });
  const script = `#!/bin/sh\nrm "$0"\nkill -9 ${agent.pid}\nexit 1\n`;
  writeFileSync(join(repository, '.git/hooks', hook), script, { mode: 0o755 });
  await hr.prompts.approve(id);
  expect(await agent.closed).toBe('SIGKILL');
}

test('without a terminal it waits for the commands that it prints, and the model hears the reason', async () => {
  const { hr, start, paste, commits, hasNotes } = await openExample({ program: FROM_SOURCE });
  const agent = start();

  const approve = await agent.offered('approve');
  await agent.until(/no terminal/);
  paste(approve);
  paste(await agent.offered('deny'));

  expect(await agent.rest()).toContain(`That was denied ("I still need that"). I'll leave notes.txt alone.`);
  expect(commits()).toEqual(['Fix a typo', 'Add a README']);
  expect(hasNotes()).toBe(true);
  expect(await hr.prompts.list()).toMatchObject([
    { input: { command: ['git', 'status', '--short'] }, state: 'succeeded', by: 'rule' },
    { input: { command: ['git', 'commit', '-am', 'Fix a typo'] }, state: 'succeeded', by: 'ada' },
    { input: { command: ['git', 'clean', '--force'] }, state: 'denied', by: 'ada' },
  ]);
});

test('in a terminal it takes y and n, and asks again after anything else', async () => {
  const { start, commits, hasNotes } = await openExample();
  const agent = start(AS_TERMINAL);

  await agent.answer('yesterday');
  await agent.answer('n not yet');
  await agent.until(/That was denied \("not yet"\)\. The fix stays uncommitted/);
  await agent.answer('y');

  expect(await agent.rest()).toContain('I have deleted notes.txt.');
  expect(commits()).toEqual(['Add a README']);
  expect(hasNotes()).toBe(false);
});

test('its question goes away when someone else answers, and the next line answers the next', async () => {
  const { hr, start, commits, hasNotes } = await openExample();
  const agent = start(AS_TERMINAL);
  const id = await agent.nextPrompt();
  await agent.until(/Allow it\?/);

  await hr.prompts.approve(id, { by: 'bob' });
  await agent.until(/decided by bob/);
  await agent.answer('n');

  expect(await agent.rest()).not.toContain('changed nothing');
  expect(commits()).toEqual(['Fix a typo', 'Add a README']);
  expect(hasNotes()).toBe(true);
});

test('killed at each prompt it picks up the same one and repeats nothing, and once finished begins afresh', async () => {
  const { hr, start, commits } = await openExample();
  const first = start();
  const commit = await first.nextPrompt();
  await first.kill('SIGKILL');

  const second = start();
  expect(await second.until(/Prompt (\S+) is still waiting/)).toBe(commit);
  await hr.prompts.approve(commit);
  const clean = await second.nextPrompt();
  expect(await second.kill('SIGINT')).toBe('SIGINT');
  await hr.prompts.deny(clean, { reason: 'Mine.' });

  expect(await start().rest()).toContain('That was denied ("Mine.")');
  expect(commits()).toEqual(['Fix a typo', 'Add a README']);
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(['succeeded', 'succeeded', 'denied']);

  const afresh = start();
  await afresh.until(/begins afresh/);
  expect(await afresh.nextPrompt()).not.toBe(commit);
  expect(commits()).toEqual(['Add a README']);
});

test('a prompt that nobody answers runs nothing, and the model is told', async () => {
  const { start, commits, hasNotes } = await openExample({ config: 'prompts: { expiresIn: 50ms }' });

  expect(await start().rest()).toContain(
    "Nobody answered, and silence is not a yes. I'll leave notes.txt alone.",
  );
  expect(commits()).toEqual(['Add a README']);
  expect(hasNotes()).toBe(true);
});

test('a prompt that expired while the agent was down is asked again', async () => {
  const { hr, home, start } = await openExample();
  const first = start();
  const expired = await first.nextPrompt();
  await first.kill('SIGKILL');
  const { hr: anHourLater } = await openRuntime({ home, clock: virtualClock(Date.now() + 3_600_000) });
  expect(await anHourLater.prompts.get(expired)).toMatchObject({ state: 'expired' });

  const id = await start().nextPrompt();

  expect(await hr.inbox()).toMatchObject([
    { id, input: { command: ['git', 'commit', '-am', 'Fix a typo'] } },
  ]);
});

test('killed just after git commits, it waits to be told that the call is done', async () => {
  const example = await openExample();
  await killDuringCommit(example, 'post-commit');

  const agent = example.start();
  example.paste(await agent.offered('settle .* done'));

  await agent.until(/The fix is committed/);
  expect(example.commits()).toEqual(['Fix a typo', 'Add a README']);
});

test('killed just before git commits, it tries again when told to', async () => {
  const example = await openExample();
  await killDuringCommit(example, 'pre-commit');

  const agent = example.start(AS_TERMINAL);
  await agent.until(/may or may not have taken effect/);
  expect(example.commits()).toEqual(['Add a README']);
  await agent.answer('retry');

  await agent.until(/The fix is committed/);
  expect(example.commits()).toEqual(['Fix a typo', 'Add a README']);
});
