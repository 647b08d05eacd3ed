import { describe, expect, test, vi } from 'vitest';
import { history, openRuntime } from '../support/runtime.js';

const shell = (command, extra) => ({ title: 'Run?', tool: 'shell', input: { command }, wait: 0, ...extra });
const denyForcePush = { config: { rules: [{ deny: '*', command: 'git push --force' }] } };

async function remember({ hr, session }, request, options) {
  const { id } = await session.raise(request);
  expect(await hr.prompts.approve(id, { by: 'ann', ...options })).toEqual({ status: 'recorded' });
  return id;
}

const statusesOf = async (outcomes) => (await Promise.all(outcomes)).map(({ status }) => status);

describe('rules', () => {
  test('a call that a rule allows is stored and runs once, like any other', async () => {
    const { hr, session } = await openRuntime({ config: { rules: [{ allow: 'shell', command: 'ls' }] } });
    const run = vi.fn(() => 'files');
    await session.guard(shell('ls', { key: 1 }), run);
    expect(await session.guard(shell('ls', { key: 1 }), run)).toMatchObject({
      value: 'files',
      replayed: true,
      by: 'rule',
    });
    expect(run).toHaveBeenCalledOnce();
    expect((await history(hr)).map(({ to }) => to)).toEqual(['approved', 'running', 'succeeded']);
  });

  test('the stored record comes before any rule', async () => {
    const { hr, session, another } = await openRuntime();
    await hr.prompts.deny((await session.raise(shell('ls', { key: 1 }))).id);
    const lenient = await another({ config: { rules: [{ allow: '*' }] } });
    expect((await lenient.session.ask(shell('ls', { key: 1 }))).status).toBe('denied');
  });

  test('a deny rule stops an approved call whose input was edited into its reach', async () => {
    const { hr, session } = await openRuntime(denyForcePush);
    const run = vi.fn();
    const request = shell('git push', { key: 1 });
    await hr.prompts.approve((await session.guard(request, run)).id, {
      input: { command: 'git push --force' },
    });
    expect(await session.guard(request, run)).toMatchObject({
      status: 'denied',
      by: 'rule',
      reason: expect.stringContaining('git push --force'),
    });
    expect(run).not.toHaveBeenCalled();
  });

  test('a deny rule holds against an ask that was edited into its reach', async () => {
    const { hr, session } = await openRuntime(denyForcePush);
    const prompt = await session.raise(shell('git push'));
    await hr.prompts.approve(prompt.id, { input: { command: 'git push --force' } });
    expect(await prompt.decision()).toMatchObject({ status: 'denied', by: 'rule' });
  });
});

describe('grants', () => {
  test('one for the session covers that tool and input there, and nothing else', async () => {
    const runtime = await openRuntime();
    await remember(runtime, shell('make'), { remember: 'session' });
    const { hr, session } = await runtime.another();
    const outcomes = [
      session.ask(shell('make')),
      hr.session('agent', { interactive: false }).ask(shell('make')),
      session.ask(shell('make clean')),
      session.ask(shell('make', { tool: 'ssh' })),
      hr.session('other').ask(shell('make')),
    ];
    expect(await statusesOf(outcomes)).toEqual(['approved', 'approved', 'pending', 'pending', 'pending']);
  });

  test('one for always and any input covers every session, but no other tool', async () => {
    const runtime = await openRuntime();
    await remember(runtime, shell('make'), { remember: 'always', anyInput: true });
    const other = runtime.hr.session('other');
    expect(await statusesOf([other.ask(shell('ls')), other.ask(shell('ls', { tool: 'shell2' }))])).toEqual([
      'approved',
      'pending',
    ]);
  });

  test('one covers the input as it was approved, not as it was asked', async () => {
    const runtime = await openRuntime();
    const id = await remember(runtime, shell('rm -r /'), {
      remember: 'always',
      input: { command: 'rm -r build' },
    });
    const { hr, session } = runtime;
    expect(await statusesOf([session.ask(shell('rm -r /')), session.ask(shell('rm -r build'))])).toEqual([
      'pending',
      'approved',
    ]);
    expect(await hr.grants.list()).toEqual([
      {
        id,
        tool: 'shell',
        anyInput: false,
        input: { command: 'rm -r build' },
        by: 'ann',
        grantedAt: '2030-01-01T00:00:00.000Z',
      },
    ]);
  });

  test('none beats a deny rule, or covers a command in which one may be hiding', async () => {
    const runtime = await openRuntime(denyForcePush);
    await remember(runtime, shell('make'), { remember: 'always', anyInput: true });
    const commands = ['git push --force', 'git push $FLAGS', 'git push'];
    expect(await statusesOf(commands.map((command) => runtime.session.ask(shell(command))))).toEqual([
      'denied',
      'pending',
      'approved',
    ]);
  });

  test('one revocation is enough, however often the same thing was remembered', async () => {
    const { hr, session } = await openRuntime();
    const twins = [await session.raise(shell('make')), await session.raise(shell('make'))];
    await Promise.all(twins.map(({ id }) => hr.prompts.approve(id, { remember: 'always' })));
    const [{ id }] = await hr.grants.list();
    expect(
      await statusesOf([hr.grants.revoke(id), hr.grants.revoke(id), hr.grants.revoke('nonesuch')]),
    ).toEqual(['recorded', 'duplicate', 'notFound']);
    expect(await hr.grants.list()).toEqual([]);
    expect((await session.ask(shell('make'))).status).toBe('pending');
  });

  test('an approval that lost the race makes none', async () => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise(shell('make'));
    await hr.prompts.approve(id);
    expect(await hr.prompts.approve(id, { remember: 'always' })).toEqual({ status: 'conflict' });
    expect(await hr.grants.list()).toEqual([]);
  });
});

test('the journal says who decided, when, and on which input', async () => {
  const runtime = await openRuntime(denyForcePush);
  const { hr, session, clock } = runtime;
  await remember(runtime, shell('make all'), { remember: 'always', input: { command: 'make' } });
  clock.step(1000);
  await session.ask(shell('make'));
  await session.ask(shell('git push --force'));
  await session.ask(shell('make all', { expiresIn: '1s' }));
  clock.step(5000);

  const [asked, ...rest] = await history(hr, { kind: 'prompt' });
  const decisions = rest.filter(({ by }) => by);
  expect(decisions.map(({ by, to, at }) => [by, to, at.slice(17)])).toEqual([
    ['ann', 'approved', '00.000Z'],
    ['grant', 'approved', '01.000Z'],
    ['rule', 'denied', '01.000Z'],
    ['clock', 'expired', '02.000Z'],
  ]);
  const [edited, granted, denied, expired] = decisions.map(({ inputDigest }) => inputDigest);
  expect([granted, expired]).toEqual([edited, asked.inputDigest]);
  expect(new Set([edited, denied, expired]).size).toBe(3);
});
