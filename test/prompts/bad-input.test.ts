import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { toJsonText } from '../../src/base/json-text.js';
import { open } from '../../src/index.js';
import { history, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

const MIB = 1024 * 1024;
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
const circular = { list: [] };
circular.list.push(circular);

describe('a request is refused, and nothing is stored, when', () => {
  test.for([
    ['an option is misspelt', { expiresin: '1m' }, 'invalid_argument', 'expiresin'],
    ['the title is blank', { title: ' ' }, 'invalid_argument', 'request.title'],
    ['the key is empty', { key: '' }, 'invalid_argument', 'request.key'],
    ['a part of the key is missing', { key: ['turn', undefined] }, 'invalid_argument', 'request.key'],
    ['a duration has no unit', { expiresIn: '30' }, 'invalid_argument', 'expiresIn'],
    ['the wait is no duration', { wait: 'soon' }, 'invalid_argument', 'wait'],
    ["the schema is zod's own", { schema: z.object({}) }, 'invalid_argument', 'schema'],
    ['the schema is circular', { schema: circular }, 'invalid_argument', 'schema.list[0] is a circular'],
    [
      'the input has a date',
      { input: { at: new Date() } },
      'invalid_argument',
      'input.at is an instance of Date',
    ],
    ['the input has NaN', { input: { a: [NaN] } }, 'invalid_argument', 'input.a[0] is NaN'],
    ['the input has undefined', { input: { a: undefined } }, 'invalid_argument', 'input.a is undefined'],
    [
      'the input has a function',
      { input: { toJSON: () => 1 } },
      'invalid_argument',
      'input.toJSON is a function',
    ],
    ['the input has a bigint', { input: 1n }, 'invalid_argument', 'input is a bigint'],
    ['the input has a hole', { input: Array(1) }, 'invalid_argument', 'input[0] is undefined'],
    ['the input is circular', { input: circular }, 'invalid_argument', 'input.list[0] is a circular'],
    ['the input is too deep', { input: nested(101) }, 'limit_exceeded', '100 levels'],
    ['the input is too large', { input: 'é'.repeat(4 * MIB) }, 'limit_exceeded', '8 MiB'],
    [
      'the input is vast',
      { input: Array(1000).fill(Array(1000).fill('x'.repeat(MIB))) },
      'limit_exceeded',
      '8 MiB',
    ],
    ['the title is too long', { title: 'x'.repeat(4097) }, 'limit_exceeded', '4 KiB'],
    ['it would never expire', { expiresIn: '366d' }, 'limit_exceeded', '365d'],
  ])('%s', async ([, fields, code, cause]) => {
    const { hr, session } = await openRuntime();
    for (const method of ['ask', 'raise']) {
      await expect(session[method]({ title: 'Go?', ...fields })).rejects.toMatchObject({
        code,
        message: expect.stringContaining(cause),
      });
    }
    expect(await history(hr)).toEqual([]);
  });

  test('its session has 10,000 pending prompts', async () => {
    const { hr, session } = await openRuntime({ store: ':memory:' });
    const attempts = await Promise.allSettled(
      Array.from({ length: 10_001 }, (_, key) => session.raise({ title: 'Go?', key })),
    );
    expect(attempts.filter(({ reason }) => reason).map(({ reason }) => reason.code)).toEqual([
      'limit_exceeded',
    ]);
    const { id } = await session.raise({ title: 'Go?', key: 0 });
    await hr.session('other').raise({ title: 'Go?' });
    await hr.prompts.deny(id);
    await session.raise({ title: 'Go?' });
    expect(await hr.prompts.list({ session: 'agent', state: 'pending' })).toHaveLength(10_000);
  });
});

describe('input', () => {
  test.for([
    ['at the size limit', 'x'.repeat(8 * MIB - 2)],
    ['at the depth limit', nested(100)],
    ["that looks like XState's own", { ref: { sessionId: 1, send: 2, ref: 3 }, xstate$$type: 1 }],
    ['with a field named __proto__', JSON.parse('{"__proto__":{"admin":true}}')],
    ['from another realm', runInNewContext('({ list: [1] })')],
  ])('%s comes back whole', async ([, input]) => {
    const { session, another } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?', input });
    const stored = await (await another()).hr.prompts.get(id);
    expect(JSON.stringify(stored.input) === JSON.stringify(input)).toBe(true);
  });

  test('has one digest for each value, whatever the order of its keys', () => {
    const reverseKeys = (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    const digest = (text, reviver) => toJsonText(JSON.parse(text, reviver), 'input').digest;
    const property = fc.property(
      fc.json(),
      (text) => digest(text) === digest(text, reverseKeys) && digest(text) !== digest(`[${text}]`),
    );
    expect(fc.check(property, { seed: 1 }).counterexample).toBeNull();
  });
});

describe('open', () => {
  test('makes a home that only its user can enter', async () => {
    const home = join(scratchFolder(), 'new', 'home');
    await openRuntime({ home });
    expect(statSync(home).mode & 0o077).toBe(0);
  });

  test('names a misspelt option', async () => {
    await expect(open({ hoem: scratchFolder() })).rejects.toThrow('hoem');
  });

  test('does not show the password in a URL that it cannot use', async () => {
    const { message } = await open({ home: scratchFolder(), store: 'mysql://ann:secret@localhost/db' }).catch(
      (error) => error,
    );
    expect([message.includes('mysql://'), message.includes('secret')]).toEqual([true, false]);
  });

  test('says so when the home is a file', async () => {
    const home = join(scratchFolder(), 'file');
    writeFileSync(home, '');
    await expect(open({ home })).rejects.toMatchObject({
      name: 'HandraiseError',
      message: expect.stringContaining(home),
    });
  });
});

describe('list', () => {
  test('pages in the order of asking', async () => {
    const { hr, session } = await openRuntime();
    const ids = (await Promise.all([1, 2, 3].map((key) => session.raise({ title: 'Go?', key })))).map(
      ({ id }) => id,
    );
    const listed = async (filter) => (await hr.prompts.list(filter)).map(({ id }) => id);
    expect(await listed({ limit: 2 })).toEqual(ids.slice(0, 2));
    expect(await listed({ after: ids[1] })).toEqual([ids[2]]);
    expect(await listed({ idPrefix: ids[1].slice(0, 10) })).toEqual([ids[1]]);
  });

  test('names the states when given another', async () => {
    await expect((await openRuntime()).hr.prompts.list({ state: 'open' })).rejects.toThrow('"pending"');
  });
});
