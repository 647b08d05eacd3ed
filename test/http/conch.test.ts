import { expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { conchClients } from '../../src/runtime/conch/conch-client.js';
import { eventWith } from '../support/runtime.js';
import { eventually, scratchHome } from '../voicemode/support.js';
import { openApi, SECOND } from './support.js';

const CONCH = '/conches/default';
const take = async ({ agent }) => (await agent(`${CONCH}/acquire`, { session: 'far' })).turn;

test('a turn lasts while it is renewed, through a restart, and then passes on', async () => {
  const first = await openApi();
  const { token, leaseMs } = await take(first);
  const { hr, agent, clock } = await first.restart();
  for (let round = 0; round < 3; round++) {
    await clock.advance(leaseMs - 1);
    expect(await agent(`${CONCH}/turn/heartbeat`, { token })).toEqual({ status: 'recorded' });
  }
  const expiresAt = new Date(clock.now() + leaseMs).toISOString();
  expect((await agent(CONCH)).holder).toMatchObject({ session: 'far', expiresAt });

  const next = hr.conch().acquire('near');
  await clock.advance(leaseMs);
  expect(await next).toMatchObject({ status: 'acquired' });
  expect(await agent(`${CONCH}/turn/heartbeat`, { token })).toEqual({
    status: 'stale',
    reason: "The turn's lease ran out.",
  });
});

test('awaiting a human outlasts the lease, a bump and a release', async () => {
  const api = await openApi();
  const { agent, human, clock } = api;
  const { token, leaseMs } = await take(api);
  await agent(`${CONCH}/turn/mark-awaiting-human`, { token, expiresIn: '1h' });
  await clock.advance(2 * leaseMs);
  expect(await human(`${CONCH}/bump`, {})).toEqual({ status: 'awaitingHuman' });
  expect(await agent(`${CONCH}/turn/release`, { token })).toEqual({ status: 'recorded' });
  expect(await agent(CONCH)).toMatchObject({ state: 'awaitingHuman' });
  expect(await agent(`${CONCH}/turn/resolve-awaiting-human`, { token })).toEqual({ status: 'recorded' });
  expect(await agent(CONCH)).toMatchObject({ state: 'idle' });
});

test.for(['bump', 'clear'])('a %s ends only the turn that it names', async (verb) => {
  const api = await openApi();
  const { token } = await take(api);
  expect(await api.human(`${CONCH}/${verb}`, { turn: token })).toEqual({ status: 'recorded' });
  await take(api);
  expect(await api.human(`${CONCH}/${verb}`, { turn: token })).toEqual({ status: 'stale' });
  expect(await api.agent(CONCH)).toMatchObject({ state: 'active' });
});

test("the turn of a local process is out of an agent's reach", async () => {
  const { hr, agent } = await openApi();
  const { turn } = await hr.conch().acquire('near');
  await turn.markAwaitingHuman();
  const before = await hr.lastSeq();
  for (const verb of ['release', 'hold', 'mark-awaiting-human', 'resolve-awaiting-human'])
    expect(await agent(`${CONCH}/turn/${verb}`, { token: turn.token })).toMatchObject({ status: 'stale' });
  expect(await hr.lastSeq()).toBe(before);
});

test('a ticket keeps its place between polls, and that of a vanished agent lapses', async () => {
  const { hr, agent, human, clock } = await openApi();
  await hr.conch().acquire('near');
  const { ticket } = await agent(`${CONCH}/enqueue`, { session: 'far' });
  await agent(`${CONCH}/enqueue`, { session: 'vanished' });
  const poll = () => agent(`${CONCH}/acquire`, { session: 'far', ticket, wait: '0s' });
  await human(`${CONCH}/give`, { waiter: 'vanished' });
  await human(`${CONCH}/clear`, {});
  expect(await poll()).toMatchObject({ status: 'timedOut', holder: { session: 'vanished' } });
  await clock.advance(30 * SECOND);
  const { turn } = await poll();
  expect(await agent(`${CONCH}/turn/release`, { token: turn.token })).toEqual({ status: 'recorded' });
});

test('an agent that hangs up leaves the line', async () => {
  const { hr, onPort } = await openApi();
  const { agent } = await onPort();
  await hr.conch().acquire('near');
  const hangUp = new AbortController();
  const waiting = agent(`${CONCH}/acquire`, { session: 'far' }, { signal: hangUp.signal });
  await eventWith(hr, { session: 'far', receipt: 'queued' });
  hangUp.abort();
  await expect(waiting).rejects.toThrow();
  await eventWith(hr, { event: 'leave' });
  expect((await hr.conch().status()).queue).toEqual([]);
});

test("voicemode is shown an agent's turn, again after a restart, until it ends", async () => {
  const files = scratchHome();
  const first = await openApi({ runtime: { clock: systemClock, config: { conch: { voicemode: true } } } });
  const { token } = await take(first);
  await eventually(files.payload).toMatchObject({ held: false });
  const { agent } = await first.restart();
  expect(await agent(`${CONCH}/turn/heartbeat`, { token })).toEqual({ status: 'recorded' });
  await eventually(files.payload).toMatchObject({ held: false });
  await agent(`${CONCH}/turn/release`, { token });
  await eventually(files.hasLockFile).toBe(false);
});

test('a server that is asked for many conches remembers only those in use', () => {
  const floor = conchClients({ store: { id: 'store' }, env: {} });
  const [quiet, busy] = [floor('quiet'), floor('busy')];
  for (let n = 0; n < 1000; n++) for (const name of [`once-${n}`, 'busy']) floor(name);
  expect(floor('busy')).toBe(busy);
  expect(floor('quiet')).not.toBe(quiet);
});
