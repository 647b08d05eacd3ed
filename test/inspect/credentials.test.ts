import { expect, test } from 'vitest';
import { chartWithoutCredentials, withoutCredentials } from '../../src/integrations/inspect/credentials.js';

test.for([
  { headers: { AUTHORIZATION: 'private', 'Set-Cookie': ['private'], 'X-Api-Key': 'private' } },
  { a: [{ b: { client_secret: { value: 'private' }, Passwd: 'private', auth: 'private' } }] },
  [['Authorization', 'private']],
  ['deploy', '--api-key', 'private'],
  [{ Name: 'cookie', Value: 'private' }],
  JSON.stringify({ body: JSON.stringify({ tokens: { access: 'private' } }) }),
  "curl -H 'Authorization: Basic private' example.com",
  'Cookie: a=private; b=private',
  'deploy --db-password private',
  'Refused {"apiKey": "private"}',
  'Sent Bearer private-123',
  'https://example.com/?access_token=private&page=2',
  'postgres://ada:pri@private@db/shop',
])('the credential in %j is hidden', (value) => {
  const shown = JSON.stringify(withoutCredentials(value));
  expect([shown.includes('private'), shown.includes('hidden')]).toEqual([false, true]);
});

test('a count of tokens and ordinary words stay, and a password that is a number does not', () => {
  const plain = {
    maxTokens: 100,
    author: 'Ada',
    passes: 3,
    hasCookies: true,
    url: 'http://a:80/b@c',
    text: '[sic',
  };
  expect(withoutCredentials({ ...plain, password: 1234 })).toEqual({ ...plain, password: 'hidden' });
});

test("a chart keeps its states' and events' names, and loses the credentials in its data", () => {
  const chartWith = (apiKey) => ({
    states: { input: { states: { password: { on: { token: 'x' }, invoke: [{ input: { apiKey } }] } } } },
  });
  expect(chartWithoutCredentials(chartWith('private'))).toEqual(chartWith('hidden'));
});
