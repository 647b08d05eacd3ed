import { describe, expect, test, vi } from 'vitest';
import { history, openRuntime } from '../support/runtime.js';

describe('an edit into the reach of a deny rule', () => {
  const strict = { config: { rules: [{ deny: '*', command: 'git push --force' }] } };
  const request = { title: 'Push?', tool: 'shell', input: { command: 'git push' }, key: 1, wait: 0 };
  const edit = { by: 'ann', input: { command: 'git push --force' }, remember: 'always', anyInput: true };
  const denied = { by: 'rule', reason: expect.stringContaining('git push --force') };

  test.for(['ask', 'guard'])(
    'denies the %s in the store, with no grant, from a process that lacks the rule',
    async (kind) => {
      const { hr: human, another } = await openRuntime();
      const { session } = await another(strict);
      const run = vi.fn();
      const { id } = await session[kind](request, run);
      const waited = human.prompts.wait(id);

      expect(await human.prompts.approve(id, edit)).toEqual({ status: 'denied', reason: denied.reason });
      expect(await waited).toMatchObject({ state: 'denied', input: edit.input, ...denied });
      expect(await session[kind](request, run)).toMatchObject({ id, status: 'denied', ...denied });
      expect(await history(human)).toMatchObject([{ to: 'pending' }, { to: 'denied', ...denied }]);
      expect(await human.grants.list()).toEqual([]);
      expect(run).not.toHaveBeenCalled();
    },
  );

  test.for(['ask', 'guard'])(
    'that came after the %s was raised takes back the approval and its grant',
    async (kind) => {
      const { hr, session, another } = await openRuntime();
      const { id } = await session[kind](request, () => {});
      await hr.prompts.approve(id, edit);
      const restarted = await another(strict);

      expect(await restarted.session[kind](request, () => {})).toMatchObject({ status: 'denied', ...denied });
      expect(await hr.prompts.get(id)).toMatchObject({ state: 'denied', ...denied });
      expect(await hr.grants.list()).toEqual([]);
    },
  );
});

describe('a schema', () => {
  const Kind = Symbol.for('TypeBox.Kind');
  const named = { [Kind]: 'Number', $id: 'Cents', type: 'number' };

  test.for([
    ['from TypeBox', { [Kind]: 'Object', properties: { a: named, b: named } }, { b: 1 }, { b: 'one' }],
    ['with a date and an infinity', { default: new Date(0), maximum: Infinity, minimum: 0 }, 1, -1],
    ['with an inline flag', { pattern: '(?i)^yes$' }, 'YES', 'no'],
    ["with Python's groups and anchors", { pattern: '\\A(?P<n>\\d+)\\Z' }, '12', 'A12Z'],
    [
      'with nullable beside a reference',
      { nullable: true, $ref: '#/$defs/n', $defs: { n: { type: 'number' } } },
      null,
      'x',
    ],
    ['with nullable beside an enum', { nullable: true, type: 'string', enum: ['a'] }, null, 'b'],
    ['with a tuple of draft 7', { items: [{ type: 'number' }], additionalItems: false }, [1], [1, 2]],
    ['of draft 4', { id: 'n', minimum: 1, exclusiveMinimum: true }, 2, 1],
    [
      'with fields named like keywords',
      { properties: { id: { const: { id: 1 } }, nullable: false } },
      { id: { id: 1 } },
      { id: {} },
    ],
  ])('%s asks, and checks an edit', async ([, schema, fitting, unfit]) => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?', input: 0, schema });
    expect((await hr.prompts.approve(id, { input: unfit })).reason).toContain('does not fit');
    expect(await hr.prompts.approve(id, { input: fitting })).toEqual({ status: 'recorded' });
  });

  test('that cannot be used still asks, and refuses only an edit', async () => {
    const { hr, session } = await openRuntime();
    const prompt = await session.raise({ title: 'Go?', input: 0, schema: { type: 'text' } });
    expect(await hr.prompts.approve(prompt.id, { input: 1 })).toEqual({
      status: 'invalid',
      reason: expect.stringContaining('An edit cannot be checked'),
    });
    await hr.prompts.approve(prompt.id);
    expect(await prompt.decision()).toMatchObject({ status: 'approved', input: 0 });
  });
});
