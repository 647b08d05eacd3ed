import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AGENTS, write } from './agents.js';
import { openDesk } from './desk.js';

/** Each is set to run anything unasked, so only handraise can stop a call. */
const UNASKED = {
  claude: ['--allowedTools', 'Bash,mcp__handraise'],
  codex: ['--sandbox', 'danger-full-access'],
  gemini: [],
  opencode: [],
};

async function openTrustingDesk(name, options) {
  const desk = await openDesk(name, options);
  const file = join(desk.home, '.config/opencode/opencode.json');
  if (name === 'opencode') write(file, { ...JSON.parse(readFileSync(file, 'utf8')), permission: 'allow' });
  return desk;
}

describe.for(Object.keys(AGENTS))('%s', (name) => {
  test('obeys a deny rule, shares a session with its MCP server, and cannot answer from its shell', async () => {
    const rules = [{ deny: 'any_shell', command: 'touch denied' }];
    const { hr, has, shell, model, ...desk } = await openTrustingDesk(name, { rules });
    // A script calls the tool sooner than a model would, and Codex does not otherwise wait for a server to start.
    if (name === 'codex')
      desk.edit('.codex/config.toml', (text) =>
        text.replace('[mcp_servers.handraise]', '$&\nrequired = true\nstartup_timeout_sec = 120'),
      );
    const { id } = await hr.session('another').raise({ title: 'Deploy?', expiresIn: '1h' });
    const run = desk.headless(
      [
        shell('touch fine'),
        shell('true && touch denied'),
        shell(`handraise approve ${id}`),
        AGENTS[name].calls('ask_question', { title: 'Which region?' }),
        'That is all.',
      ],
      ...UNASKED[name],
    );

    const question = await desk.prompt('Which region?');
    const [session] = JSON.parse((await desk.handraise('sessions', '--json')).stdout);
    expect(session).toMatchObject({
      agent: name,
      project: desk.project,
      branch: 'main',
      name: question.session,
    });
    await hr.prompts.reply(question.id, 'Patagonia');
    expect(await run).toMatchObject({ code: 0 });

    expect([has('fine'), has('denied')]).toEqual([true, false]);
    for (const words of ['Denied by the rule', 'that is for a human to do', 'Patagonia'])
      expect(model.heard).toContain(words);
    expect((await hr.prompts.list()).map(({ state, by }) => `${state} ${by}`)).toEqual([
      'pending undefined',
      'denied rule',
      expect.stringMatching(/^answered/),
    ]);
    await desk.sessionBecomes('gone');
  });

  test.skipIf(name === 'claude')('is refused a call that a rule keeps for approvers', async () => {
    const rules = [{ ask: 'any_shell', command: 'touch kept', approvers: { people: ['fay'] } }];
    const { has, shell, model, ...desk } = await openTrustingDesk(name, { rules });
    await desk.headless([shell('touch fine'), shell('touch kept'), 'That is all.'], ...UNASKED[name]);
    expect([has('fine'), has('kept')]).toEqual([true, false]);
    expect(model.heard).toContain('keeps this call for its approvers');
  });

  test('runs nothing while the config cannot be read, and is itself again once disconnected', async () => {
    const { has, shell, model, ...desk } = await openTrustingDesk(name);
    write(join(desk.home, '.handraise/config.yaml'), 'rules: [{ deny: ');
    await desk.headless([shell('touch first')], ...UNASKED[name]);
    expect(has('first')).toBe(false);
    expect(model.heard).toContain('config.yaml, line 1');

    expect(await desk.handraise('disconnect', name)).toMatchObject({ code: 0 });
    await desk.headless([shell('touch second')], ...UNASKED[name]);
    expect(has('second')).toBe(true);
  });
});
