import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { history, openRuntime } from '../support/runtime.js';

const namesOf = (people) => people.map(({ name }) => name);

test('a person is found by name, by group and by chat account, from any process', async () => {
  const { hr, another } = await openRuntime();
  await hr.people.add('Fay', { groups: ['finance', 'leads', 'finance'], slack: ' u024be7lh ', by: 'ann' });
  await hr.people.add('eve', { groups: 'finance', telegram: 17 });
  await hr.people.addAgent('billing', { sessions: 'billing/*' });

  const { people } = (await another()).hr;
  expect(await people.get('FAY')).toMatchObject({
    name: 'Fay',
    groups: ['finance', 'leads'],
    addedBy: 'ann',
  });
  expect(namesOf(await people.list())).toEqual(['billing', 'eve', 'Fay']);
  expect(namesOf(await people.list({ group: 'finance' }))).toEqual(['eve', 'Fay']);
  expect(namesOf(await people.list({ slack: 'U024BE7LH' }))).toEqual(['Fay']);
  expect(namesOf(await people.list({ telegram: 17 }))).toEqual(['eve']);
  expect(await people.list({ telegram: '18' })).toEqual([]);
});

test('a name is taken in any case, and adding it again changes nothing', async () => {
  const { hr } = await openRuntime();
  const { person } = await hr.people.add('fay', { groups: 'finance' });
  expect(await hr.people.add('FAY ', { groups: 'leads' })).toEqual({ status: 'exists' });
  expect(await hr.people.addAgent('ｆａｙ', { sessions: '*' })).toEqual({ status: 'exists' });
  expect(await hr.people.list()).toEqual([person]);
});

test.for([
  'rule',
  'Grant',
  'clock',
  'session',
  'agent',
  'agent as fay',
  'w (task 7)',
  'fay\u200b',
  'a\nb',
  ' ',
])('nobody can be named %j', async (name) => {
  const { hr } = await openRuntime();
  await expect(hr.people.add(name)).rejects.toMatchObject({ code: 'invalid_argument' });
});

test('an update changes what it names, and null takes an account away', async () => {
  const { hr } = await openRuntime();
  await hr.people.add('fay', { groups: 'finance', slack: 'U17', telegram: '17' });
  expect(await hr.people.update('fay', { slack: null })).toEqual({ status: 'recorded' });
  expect(await hr.people.get('fay')).toMatchObject({ groups: ['finance'], slack: undefined, telegram: '17' });
  expect(await hr.people.update('eve', { groups: 'leads' })).toEqual({ status: 'notFound' });
});

test('a chat account belongs to one person, until they are removed', async () => {
  const { hr } = await openRuntime();
  await hr.people.add('fay', { slack: 'U17' });
  await hr.people.add('eve');
  await expect(hr.people.add('sam', { slack: 'U17' })).rejects.toThrow('belongs to fay');
  await expect(hr.people.update('eve', { slack: 'U17' })).rejects.toThrow('belongs to fay');
  expect(namesOf(await hr.people.list())).toEqual(['eve', 'fay']);

  await hr.people.remove('fay');
  expect(await hr.people.update('eve', { slack: 'U17' })).toEqual({ status: 'recorded' });
  expect(await hr.people.remove('fay')).toEqual({ status: 'notFound' });
  expect((await hr.people.add('fay')).person).toMatchObject({ groups: [], slack: undefined });
});

test('a handle in place of an id says where the id is', async () => {
  const { hr } = await openRuntime();
  await expect(hr.people.add('fay', { slack: '@fay' })).rejects.toThrow('Copy member ID');
  await expect(hr.people.add('fay', { telegram: '@fay' })).rejects.toThrow('not an @name');
});

test('the store and its export hold no token, and the journal says who gave access', async () => {
  const { hr, home } = await openRuntime();
  const first = await hr.people.add('fay', { groups: 'finance', by: 'ann' });
  const second = await hr.people.replaceToken('fay', { by: 'bob' });
  await hr.export(join(home, 'export.jsonl'));
  const exported = readFileSync(join(home, 'export.jsonl'), 'utf8');
  expect(exported).toContain('fay');
  for (const { token } of [first, second]) expect(exported).not.toContain(token);
  expect(await history(hr)).toMatchObject([
    { event: 'add', by: 'ann', id: 'fay' },
    { event: 'replaceToken', by: 'bob' },
  ]);
});

test("an agent's process cannot change who may answer", async () => {
  const { hr } = await openRuntime();
  await hr.people.add('fay');
  const board = hr.board();
  await board.add({ title: 'Tidy up' });
  const attempts = [];
  await board.work({
    drain: true,
    async handler() {
      const { people } = hr;
      const tries = [
        people.add('mallory'),
        people.addAgent('helper', { sessions: '*' }),
        people.update('fay', { groups: 'finance' }),
        people.replaceToken('fay'),
        people.remove('fay'),
      ];
      attempts.push(...(await Promise.allSettled(tries)));
    },
  });
  expect(attempts.map(({ reason }) => reason?.code)).toEqual(Array(5).fill('forbidden'));
});
