import { useSelector } from '@xstate/react';
import { createElement } from 'react';
import { act, create } from 'react-test-renderer';
import { describe, expect, test, vi } from 'vitest';
import { createActor, setup, toPromise, waitFor } from 'xstate';
import { fromPrompt } from '../../src/index.js';
import { eventWith, openRuntime } from '../support/runtime.js';
import { kettleMachine } from './kettle.js';

describe('a built-in actor’s handle', () => {
  test('follows a prompt that another process answers', async () => {
    const { hr, session, another } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?' });
    const prompt = await hr.prompts.actor(id);
    expect(prompt.getSnapshot().matches('pending')).toBe(true);
    const denied = waitFor(prompt, (snapshot) => snapshot.matches('denied'));
    await (await another()).hr.prompts.deny(id, { by: 'ada' });
    expect((await denied).context.decision.by).toBe('ada');
    expect(await hr.prompts.actor('nobody')).toBeUndefined();
  });

  test('follows a conch from before its first use', async () => {
    const { hr } = await openRuntime();
    const conch = await hr.conch().actor();
    const held = waitFor(conch, ({ context }) => context.turn !== undefined);
    expect((await hr.conch().acquire('ada')).status).toBe('acquired');
    expect((await held).context.turn.holder.session).toBe('ada');
  });

  test('takes no events, and shows no token', async () => {
    const { hr } = await openRuntime();
    await hr.board().add({ title: 'Paint', key: 'paint' });
    await hr.board().claim({ worker: 'w' });
    const task = await hr.board().actor('paint');
    await expect(task.send({ type: 'cancel', by: 'me' })).rejects.toThrow('read-only');
    expect(task.getSnapshot().context.claim).toMatchObject({ token: 'hidden', owner: { token: 'hidden' } });
    expect((await hr.board().get('paint')).state).toBe('running');
  });
});

test('`useSelector` renders stored actors, and lets go of them', async () => {
  vi.stubGlobal('IS_REACT_ACT_ENVIRONMENT', true);
  // React says there that its test renderer is deprecated.
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  const { hr, session } = await openRuntime();
  const { id } = await session.raise({ title: 'Go?' });
  const [prompt, kettle] = await Promise.all([hr.prompts.actor(id), hr.actors(kettleMachine).get('k')]);
  const Status = () =>
    `${useSelector(prompt, (snapshot) => snapshot.matches('denied'))} ${useSelector(kettle, ({ value }) => value)}`;

  const page = await act(async () => create(createElement(Status)));
  expect(page.toJSON()).toBe('false cold');
  await act(async () => {
    await Promise.all([hr.prompts.deny(id), kettle.send({ type: 'switchOn' })]);
    await waitFor(prompt, (snapshot) => snapshot.matches('denied'));
  });
  expect(page.toJSON()).toBe('true heating');
  await act(async () => page.unmount());
  expect(logged.mock.calls.flat()).toEqual([expect.stringContaining('deprecated')]);
});

describe('`fromPrompt`', () => {
  const deployWith = (session) =>
    setup({ actors: { ask: fromPrompt(session) } }).createMachine({
      initial: 'asking',
      states: {
        asking: {
          invoke: { src: 'ask', input: { title: 'Deploy?', key: 'deploy' }, onDone: 'decided' },
          on: { giveUp: 'decided' },
        },
        decided: { type: 'final', output: ({ event }) => event.output },
      },
      output: ({ event }) => event.output,
    });

  test('asks once, though its machine is restored in another process, and gives the outcome', async () => {
    const { hr, session, another } = await openRuntime();
    const before = createActor(deployWith(session)).start();
    before.subscribe({ error() {} });
    const { id } = await eventWith(hr, { to: 'pending' });
    const snapshot = before.getPersistedSnapshot();
    await hr.close();

    const later = await another();
    const outcome = toPromise(createActor(deployWith(later.session), { snapshot }).start());
    await later.hr.prompts.deny(id, { reason: 'Friday.' });
    expect(await outcome).toMatchObject({ id, status: 'denied', reason: 'Friday.', replayed: true });
  });

  test('withdraws its prompt when the machine moves on', async () => {
    const { hr, session } = await openRuntime();
    const deploy = createActor(deployWith(session)).start();
    const { id } = await eventWith(hr, { to: 'pending' });
    deploy.send({ type: 'giveUp' });
    expect(await hr.prompts.wait(id)).toMatchObject({ state: 'cancelled' });
  });
});
