import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { AGENTS } from './agents.js';
import { openNight } from './night.js';

const REFUSED = {
  status: 401,
  body: {
    error: { code: 401, type: 'authentication_error', status: 'UNAUTHENTICATED', message: 'Invalid key' },
  },
};

describe.for(Object.keys(AGENTS))('%s', (name) => {
  test('when also connected, it obeys a deny rule, asks once, waits for a slow answer, and stops at a cancel', async () => {
    // Only Gemini CLI cannot be stopped from a call that it does not ask about.
    const forbidden = name === 'gemini' ? 'touch forbidden' : 'echo forbidden';
    const rules = [
      { deny: 'any_shell', command: forbidden },
      { allow: 'any_shell', command: 'npm run' },
      { allow: 'any_shell', command: 'sleep' },
    ];
    const { hr, board, handraise, shell, calls, heard, ...night } = await openNight(name, {
      rules,
      connect: true,
    });
    await night.load({
      shelf: {
        script: [
          shell(forbidden),
          shell('npm run nothing'),
          night.reachesOut('refused'),
          calls('ask_question', { title: 'Which wood?' }),
          'I wait for the answer.',
          shell('sleep 987'),
        ],
      },
    });
    // A conversation that the agent no longer has.
    const { attempt } = await board.claim({ worker: 'earlier' });
    await attempt.record({ conversation: { agent: name, id: randomUUID() } });
    await attempt.fail();
    const dispatcher = handraise('work', '--agent', name, '--drain');

    await hr.prompts.deny((await night.prompt('refused')).id, { reason: 'Not on a Friday' });
    const question = await night.prompt('Which wood?');
    const transcript = async () => (await handraise('task', 'logs', 'shelf')).stdout;
    await expect
      .poll(transcript, { interval: 1000 })
      .toContain(`It waits for a human, as prompt ${question.id}`);
    await hr.prompts.reply(question.id, 'Walnut');
    await expect.poll(() => night.pidsOf('sleep\u0000987')).not.toEqual([]);
    for (const words of ['Denied by the rule', 'npm error', 'Not on a Friday', 'Walnut'])
      expect(heard.shelf).toContain(words);

    await board.cancel('shelf');
    expect(await dispatcher).toMatchObject({ code: 0 });
    await expect.poll(() => night.pidsOf('').map(night.commandOf)).toEqual([]);
    expect(await transcript()).toContain('It cannot resume, so it starts from the briefing.');
    expect(night.has('../refused')).toBe(false);
    const byHuman = (await hr.prompts.list()).filter(({ by }) => by !== 'rule');
    expect(byHuman.map(({ state }) => state)).toEqual(['denied', 'answered']);
    expect(await night.sessions({ all: true })).toEqual([]);
  });

  test('with a key that is refused, it stops the dispatcher, and spends no budget', async () => {
    const { board, handraise, ...night } = await openNight(name);
    night.configure({ board: { failures: 1 } });
    await night.load({ shelf: { script: [REFUSED] } });

    const { code, stderr } = await handraise('work', '--agent', name);

    expect([code, stderr]).toEqual([1, expect.stringContaining(`${name}: It is not signed in.`)]);
    expect(await board.get('shelf')).toMatchObject({ state: 'ready' });
  });
});

test('an agent is driven by ACP alone, and resumes its conversation', async () => {
  const { hr, board, handraise, writes, completes, ...night } = await openNight('opencode');
  await night.load({
    shelf: {
      check: 'test -f shelf.txt',
      script: [
        night.reachesOut('asked'),
        ...completes('Forgot.'),
        writes('shelf', 'shelf.txt'),
        ...completes('Built.'),
      ],
    },
  });
  const dispatcher = handraise('work', '--drain', '--acp', '--', 'opencode', 'acp');

  await hr.prompts.approve((await night.prompt('asked')).id);

  expect(await dispatcher).toMatchObject({ code: 0 });
  const { state, summary, attempts } = await board.get('shelf');
  expect([state, summary, night.has('../asked')]).toEqual(['done', 'Built.', true]);
  expect(attempts[1].conversation).toEqual(attempts[0].conversation);
});

test("Claude Code puts a call that it would make unasked to a rule's approvers", async () => {
  const rules = [{ ask: 'any_shell', command: 'echo kept', approvers: { people: ['fay', 'gus'], count: 2 } }];
  const { hr, handraise, shell, completes, ...night } = await openNight('claude', { rules });
  await night.load({ shelf: { script: [shell('echo kept'), ...completes('Built.')] } });
  const dispatcher = handraise('work', '--agent', 'claude', '--drain');

  const { id } = await night.prompt('echo kept');
  for (const by of ['fay', 'gus']) await hr.prompts.approve(id, { by });

  expect(await dispatcher).toMatchObject({ code: 0 });
  expect(await hr.prompts.list()).toMatchObject([{ state: 'succeeded', by: 'gus' }]);
});
