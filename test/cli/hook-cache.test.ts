import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadCompiled } from '../../src/cli/hook/code-cache.js';
import { keptConfig } from '../../src/cli/hook/kept-config.js';
import { readConfigLayer } from '../../src/internal.js';
import { scratchFolder } from '../support/scratch.js';
import { openDesk } from './desk.js';

const codeFilesIn = (folder) => readdirSync(folder).filter((name) => name.includes('.v8'));

/** A script with a cache. `run` tells by the cache's inode whether it was good, since any other is replaced. */
function cachedScript() {
  const home = scratchFolder();
  const [script, folder] = [join(home, 'answer.cjs'), join(home, 'cache')];
  writeFileSync(script, 'exports.answer = () => 41;');
  loadCompiled(script, folder).keep();
  const cache = join(folder, codeFilesIn(folder)[0]);
  function run(at = folder) {
    const before = statSync(cache).ino;
    const { exports, keep } = loadCompiled(script, at);
    const answer = exports.answer();
    keep();
    return { answer, usedCache: statSync(cache).ino === before };
  }
  return { home, script, folder, cache, run };
}

const rewrite = (path, change) => writeFileSync(path, change(readFileSync(path)));

test.for([
  ['is empty', (cache) => writeFileSync(cache, '')],
  ['is cut short', (cache) => rewrite(cache, (bytes) => bytes.subarray(0, -8))],
  ['has a changed byte', (cache) => rewrite(cache, (bytes) => bytes.with(-20, bytes.at(-20) ^ 1))],
  ['others may write', (cache) => chmodSync(cache, 0o620)],
])('compiled code that %s is passed over and replaced', ([, spoil]) => {
  const { cache, run } = cachedScript();
  spoil(cache);
  expect(run()).toEqual({ answer: 41, usedCache: false });
  expect(run()).toEqual({ answer: 41, usedCache: true });
  expect(statSync(cache).mode & 0o777).toBe(0o600);
});

test("another user's compiled code is not run", () => {
  const { run } = cachedScript();
  const getuid = vi.spyOn(process, 'getuid').mockReturnValue(process.getuid() + 1);
  expect(run()).toEqual({ answer: 41, usedCache: false });
  getuid.mockRestore();
});

test('a new source of the same length, which V8 would take for the old one, is compiled again', () => {
  const { script, run } = cachedScript();
  writeFileSync(script, 'exports.answer = () => 42;');
  expect(run()).toEqual({ answer: 42, usedCache: false });
});

test('a script runs where no cache can be written, and makes no home', () => {
  const { home, script, run } = cachedScript();
  expect(run(join(home, 'missing', 'cache')).answer).toBe(41);
  expect(run(join(script, 'cache')).answer).toBe(41);
  expect(existsSync(join(home, 'missing'))).toBe(false);
});

test('only the compiled code of the four latest releases stays, and no other file is removed', () => {
  const { folder, cache, run } = cachedScript();
  for (const day of [1, 2, 3, 4, 5]) {
    writeFileSync(join(folder, `answer.cjs-old-${day}.v8`), '');
    utimesSync(join(folder, `answer.cjs-old-${day}.v8`), day * 86_400, day * 86_400);
  }
  const foreign = join(folder, 'api.v8.json');
  writeFileSync(foreign, '{}');
  utimesSync(foreign, 1, 1);
  writeFileSync(cache, '');
  run();
  expect(codeFilesIn(folder).slice(1)).toEqual([
    ...[3, 4, 5].map((day) => `answer.cjs-old-${day}.v8`),
    'api.v8.json',
  ]);
});

test('a config is checked once for each text, and what is kept equals what was checked', async () => {
  const home = scratchFolder();
  const path = join(home, 'config.yaml');
  const check = vi.fn(readConfigLayer);
  expect(await keptConfig({ home }, check)).toEqual({});

  writeFileSync(
    path,
    `rules:
      - { ask: pay, input: { to: 'é*', sum: { over: 5 }, memo: null }, approvers: { group: leads, count: 2 } }
      \nprompts: { expiresIn: 90s }\nconch:\nworkers: { one: { agent: claude } }`,
  );
  const checked = await keptConfig({ home }, check);
  expect(await keptConfig({ home }, check)).toEqual(checked);
  expect(check).toHaveBeenCalledOnce();

  const kept = join(home, 'cache', 'config.json');
  for (const spoil of [(text) => text.slice(0, -9), (text) => text.replace('"checkedBy":"', '$&older ')]) {
    rewrite(kept, (bytes) => spoil(String(bytes)));
    expect(await keptConfig({ home }, check)).toEqual(checked);
  }
  expect(check).toHaveBeenCalledTimes(3);

  writeFileSync(path, 'rules: [{ allow: 7 }]');
  await expect(keptConfig({ home }, check)).rejects.toMatchObject({ code: 'invalid_config' });
});

test.for([
  ['others may write', (kept) => chmodSync(kept, 0o620)],
  ['another user owns', () => vi.spyOn(process, 'getuid').mockReturnValueOnce(-1)],
])('a kept config that %s does not stand in for the rules', async ([, share]) => {
  const home = scratchFolder();
  writeFileSync(join(home, 'config.yaml'), 'rules: [{ deny: Bash }]');
  await keptConfig({ home }, readConfigLayer);
  const kept = join(home, 'cache', 'config.json');
  rewrite(kept, (bytes) => String(bytes).replace('"deny"', '"allow"'));
  share(kept);
  expect(await keptConfig({ home }, readConfigLayer)).toEqual({ rules: [{ deny: 'Bash' }] });
});

test('hooks that start together share one cache, store every call, and follow a changed config at once', async () => {
  const { hr, home, start } = await openDesk();
  async function decision(...args) {
    const hook = start(...args);
    const call = { session_id: 's', cwd: '/shop', tool_name: 'Grep', tool_input: {}, tool_use_id: 'toolu_1' };
    hook.child.stdin.end(JSON.stringify({ hook_event_name: 'PreToolUse', ...call }));
    const { code, stdout, stderr } = await hook.ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return JSON.parse(stdout).hookSpecificOutput.permissionDecision;
  }
  writeFileSync(join(home, 'config.yaml'), 'rules: [{ allow: Grep }]');
  expect(await decision('hook')).toBe('allow');
  expect(await Promise.all([1, 2, 3].map(() => decision('hook')))).toEqual(['allow', 'allow', 'allow']);
  const [code, ...others] = codeFilesIn(join(home, 'cache'));
  expect(others).toEqual([]);
  const { ino } = statSync(join(home, 'cache', code));

  expect(await decision('hook', '--timeout', '1h', '--session', 'quick')).toBe('allow');
  expect(statSync(join(home, 'cache', code)).ino).toBe(ino);
  expect(await decision(`--home=${home}`, 'hook', '--session=by-commander')).toBe('allow');
  writeFileSync(join(home, 'config.yaml'), 'rules: [{  deny: Grep }]');
  expect(await decision('hook')).toBe('deny');

  const sessions = (await hr.prompts.list({ state: 'approved' })).map(({ session }) => session);
  expect(sessions.toSorted()).toEqual(['by-commander', ...Array(4).fill('claude:s'), 'quick']);
});

test.for([
  ['--timeout', '5', 'ambiguous without a unit'],
  ['--expires-in', '8d', 'at most 7d'],
  ['--session', ' ', 'must not be blank'],
  ['--home', 'postgres://host/db', 'address of a server'],
])('the hook blocks on %s %j, and says why', async ([flag, value, why]) => {
  const { handraise } = await openDesk();
  expect(await handraise('hook', flag, value)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(why),
  });
});
