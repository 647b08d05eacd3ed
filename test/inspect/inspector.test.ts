import { EventEmitter, once } from 'node:events';
import { get } from 'node:http';
import { createInspector, createWebSocketReceiver } from '@statelyai/inspect';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { createActor, createMachine, forwardTo, fromCallback, sendParent, setup } from 'xstate';
import { startInspector } from '../../src/integrations/inspect/index.js';
import { openBoard } from '../board/support.js';
import { openDesk } from '../cli/desk.js';
import { openRuntime } from '../support/runtime.js';

/** The package's own receiver, and all that it has got. */
function view(server) {
  const [got, bell] = [[], new EventEmitter()];
  createWebSocketReceiver({ server }).subscribe((message) => bell.emit('message', got.push(message)));
  const sees = async (sessionId, value) => {
    const isIt = (message) =>
      message.type === '@xstate.snapshot' &&
      message.sessionId === sessionId &&
      JSON.stringify(message.snapshot.value) === JSON.stringify(value);
    while (!got.some(isIt)) await once(bell, 'message');
    return got.find(isIt);
  };
  return { got, sees, actors: () => got.filter(({ type }) => type === '@xstate.actor') };
}

function connect(url, options) {
  const socket = new WebSocket(url, options);
  onTestFinished(() => socket.terminate());
  return once(socket, 'open').then(() => socket);
}

test('a late viewer gets the actors as they are, and then what another runtime does to them', async () => {
  const { hr, session, another } = await openRuntime();
  const { id } = await session.raise({ title: 'Deploy?' });
  const { socketUrl } = await startInspector(hr);
  const first = view(socketUrl);
  await first.sees(`prompt/${id}`, 'pending');

  await (await another()).hr.prompts.deny(id, { by: 'ann' });

  await first.sees(`prompt/${id}`, 'denied');
  expect(first.got.map(({ type, event }) => [type, event?.type, event?.by])).toEqual([
    ['@xstate.actor', undefined, undefined],
    ['@xstate.snapshot', 'xstate.init', undefined],
    ['@xstate.event', 'deny', 'ann'],
    ['@xstate.snapshot', 'deny', 'ann'],
  ]);
  const second = view(socketUrl);
  await second.sees(`prompt/${id}`, 'denied');
  expect(second.got.map(({ snapshot }) => snapshot.value)).toEqual(['denied', 'denied']);
});

test('each definition is a whole chart that holds its actor’s state, and no token or input leaves', async () => {
  const { hr, session, add, claim } = await openBoard();
  const viewer = view((await startInspector(hr)).socketUrl);
  await session.raise({ title: 'Pay?', tool: 'pay', input: { card: 'private-input' } });
  await hr.conch().acquire(session);
  const kettle = createMachine({
    id: 'kettle',
    context: { litres: 1, login: { accessToken: 'private-token' } },
    initial: 'cold',
    states: { cold: { on: { heat: 'hot' } }, hot: {} },
  });
  await (await hr.actors(kettle).get('kitchen')).send({ type: 'heat' });
  const { id } = await add('one', { body: 'private-body' });
  await claim();

  const task = await viewer.sees(`task/${id}`, { running: { claimed: 'leased' } });
  const { snapshot } = await viewer.sees('kettle/kitchen', 'hot');
  expect(task.snapshot.context.claim.token).toBe('hidden');
  expect(snapshot.context).toEqual({ litres: 1, login: { accessToken: 'hidden' } });
  expect(JSON.stringify(viewer.got)).not.toContain('private-');
  const kinds = new Set();
  for (const { definition, snapshot: first } of viewer.actors()) {
    const machine = createMachine(JSON.parse(definition));
    kinds.add(machine.id);
    expect(machine.resolveState(first).value).toEqual(first.value);
    expect(machine.config.states).toEqual((await hr.snapshots.chart(machine.id)).states);
  }
  expect(kinds).toEqual(new Set(['prompt', 'conch', 'kettle', 'task']));
});

test('a tree and its messages arrive as the package gives them for a live actor, without their credentials', async () => {
  const clerk = setup({ actors: { ear: fromCallback(() => {}) } }).createMachine({
    invoke: { id: 'ear', src: 'ear', input: { apiKey: 'private-chart' } },
    on: { order: { actions: [sendParent({ type: 'taken', number: 17 }), forwardTo('ear')] } },
  });
  const shop = setup({ actors: { clerk } }).createMachine({
    id: 'shop',
    context: ({ input }) => input,
    invoke: { id: 'clerk', src: 'clerk' },
    initial: 'open',
    states: { open: { on: { order: { actions: forwardTo('clerk') }, taken: 'busy' } }, busy: {} },
  });
  const input = { Cookie: 'private-input' };
  const order = { type: 'order', headers: { AUTHORIZATION: 'private-event' } };
  /** Who is whose child, and who has sent what to whom, by their names. */
  function pictureOf(messages) {
    const actors = messages.filter(({ type }) => type === '@xstate.actor');
    const nameOf = (id) => actors.find(({ sessionId }) => sessionId === id)?.name.replace('/main', '');
    const sent = messages.filter(
      ({ type, event }) => type === '@xstate.event' && /^(order|taken)$/.test(event.type),
    );
    return {
      tree: new Set(
        actors.map(({ sessionId, parentId, rootId }) => [sessionId, parentId, rootId].map(nameOf).join()),
      ),
      sent: new Set(
        sent.map(({ sourceId, sessionId, event }) =>
          [nameOf(sourceId), nameOf(sessionId), event.type, event.number].join(),
        ),
      ),
    };
  }
  const live = [];
  const { inspect } = createInspector({ send: (message) => live.push(message) });
  createActor(shop, { input, inspect }).start().send(order);

  const { hr, session } = await openRuntime();
  const { id } = await session.raise({ title: 'Is the viewer there?' });
  const viewer = view((await startInspector(hr)).socketUrl);
  await viewer.sees(`prompt/${id}`, 'pending');
  viewer.got.length = 0;
  await (await hr.actors(shop).get('main', { input })).send(order);

  await vi.waitFor(
    () => expect([live, viewer.got].map((got) => pictureOf(got).sent.size)).toEqual([4, 4]),
    5000,
  );
  expect(pictureOf(viewer.got)).toEqual(pictureOf(live));
  expect(viewer.got).toContainEqual(
    expect.objectContaining({ event: expect.objectContaining({ headers: { AUTHORIZATION: 'hidden' } }) }),
  );
  expect(JSON.stringify(viewer.got)).not.toContain('private-');
});

test('the picture is the newest of each kind, and an older actor appears when it changes', async () => {
  const { hr, session } = await openRuntime();
  const ids = [];
  for (const title of ['a', 'b', 'c', 'd']) ids.push((await session.raise({ title })).id);
  const viewer = view((await startInspector(hr, { limit: 2 })).socketUrl);
  await viewer.sees(`prompt/${ids[3]}`, 'pending');

  await hr.prompts.deny(ids[0]);

  await viewer.sees(`prompt/${ids[0]}`, 'denied');
  expect(viewer.actors().map(({ snapshot }) => snapshot.context.request.title)).toEqual(['c', 'd', 'a']);
});

test('a wrong secret, a foreign origin, a foreign host and a ninth viewer are refused', async () => {
  const { hr } = await openRuntime();
  const { url, socketUrl } = await startInspector(hr);
  const { origin } = new URL(url);
  const statusOfPage = async (headers) =>
    (await once(get(origin, { headers }), 'response'))[0].resume().statusCode;

  await expect(connect(socketUrl.replace(/\?.*/, ''))).rejects.toThrow('401');
  await expect(connect(socketUrl.replace(/.{4}$/, '0000'))).rejects.toThrow('401');
  await expect(connect(socketUrl, { origin: 'https://site.example' })).rejects.toThrow('403');
  await expect(connect(socketUrl, { origin: 'http://127.0.0.1:1' })).rejects.toThrow('403');
  await expect(connect(socketUrl, { headers: { host: 'site.example' } })).rejects.toThrow('403');
  expect([await statusOfPage({}), await statusOfPage({ host: 'site.example' })]).toEqual([200, 403]);
  for (let viewers = 0; viewers < 8; viewers++) await connect(socketUrl, { origin });
  await expect(connect(socketUrl)).rejects.toThrow('503');
});

test('closing the runtime cuts viewers off, and no inspector starts on it', async () => {
  const { hr } = await openRuntime();
  const inspector = await startInspector(hr);
  const closed = once(await connect(inspector.socketUrl), 'close');

  await hr.close();

  await closed;
  await inspector.stop();
  await expect(startInspector(hr)).rejects.toMatchObject({ code: 'closed' });
});

test('`serve --inspect` stays on 127.0.0.1, shows another process’s prompt, and exits with a viewer connected', async () => {
  const { session, start } = await openDesk();
  const serve = start(
    'serve',
    '--inspect',
    '--port',
    '0',
    '--host',
    'localhost',
    '--public-url',
    'https://a.example',
  );
  const [, port, secret] = await serve.says('stdout', /Inspector: +http:\/\/127\.0\.0\.1:(\d+)\/#(\S+)\s/);
  const viewer = view(`ws://127.0.0.1:${port}/feed?secret=${secret}`);
  const { id } = await session.raise({ title: 'Deploy?' });
  await viewer.sees(`prompt/${id}`, 'pending');

  serve.child.kill('SIGTERM');

  expect(await serve.ended).toMatchObject({ code: 0 });
});
