import { expect, test } from 'vitest';
import { errandMachine } from '../fixtures/errand.js';
import { openApi, refusal } from './support.js';

/** A server that lacks the machine of the errand that it has. */
async function withErrand(id, type) {
  const api = await openApi();
  const errand = await api.hr.actors(errandMachine({})).get(id, { input: { title: 'Where?' } });
  await errand.send({ type });
  return api.restart();
}

test('a tree is listed, shown and sent to, with slashes in its names', async () => {
  const { human } = await withErrand('eu/17', 'delegate');
  expect(await human('/actors')).toMatchObject([{ kind: 'errand', id: 'eu/17' }]);
  expect(await human('/actors?machine=errand&state=idle&limit=5')).toEqual([]);
  const [{ id }] = await human('/actors?machine=errand/helper');
  const send = () =>
    human(`/actors/errand%2Fhelper/${id}/send`, { event: { type: 'hurry', km: 3 }, key: 'k', by: 'ann' });
  expect([await send(), await send()]).toEqual([{ status: 'recorded' }, { status: 'duplicate' }]);

  expect(await human('/actors/errand/eu%2F17')).toMatchObject({
    state: 'delegating',
    context: { title: 'Where?' },
    children: [{ src: 'helper', id, waiting: [{ type: 'message', event: 'hurry', payload: { km: 3 } }] }],
    events: [{ event: 'xstate.init' }, { event: 'delegate' }],
  });
});

test('a delete removes the tree, and bad requests are refused', async () => {
  const { human } = await withErrand('a', 'ask');
  expect(await human('/actors/errand/a')).toMatchObject({
    children: [{ state: 'waiting', request: { kind: 'prompt', state: 'pending', title: 'Where?' } }],
  });
  expect(await human('/actors/errand/a/send', {})).toEqual(refusal('invalid_argument', 'event'));
  expect(await human('/actors?state=idle')).toEqual(refusal('invalid_argument', 'Name one'));
  expect(await human('/actors?colour=red')).toEqual(refusal('invalid_argument', 'colour'));
  expect(await human('/actors/prompt/a')).toEqual(refusal('not_found', 'no machine "prompt"'));

  expect(await human('/actors/errand/a/delete', {})).toEqual({ status: 'recorded' });
  expect(await human('/actors/errand/a/delete', {})).toEqual({ status: 'notFound' });
  expect([await human('/actors/errand/a'), await human('/inbox')]).toEqual([refusal('not_found'), []]);
});
