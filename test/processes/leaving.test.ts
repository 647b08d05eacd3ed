import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { FINISHED, openStage } from './stage.js';

test('importing the package opens nothing and installs no signal handler', async () => {
  const home = scratchFolder();
  const importer = startProgram('importer', ['{}'], { cwd: home, env: { HOME: home, HANDRAISE_HOME: home } });

  expect(await importer.next()).toEqual({ imported: 'function', listeners: [], addons: [], watchers: [] });
  expect(await importer.exited).toEqual(FINISHED);
  expect(readdirSync(home)).toEqual([]);
});

describe('a process with nothing to wait for exits by itself', () => {
  test.for([
    ['after opening the store', { errand: 'open' }, []],
    ['after raising a prompt', { errand: 'raise' }, ['pending']],
    ['after raising a prompt and closing', { errand: 'raise', close: true }, ['pending']],
    ['after leaving an ask pending', { errand: 'leaveAsk' }, ['pending']],
    ['after leaving a guarded call pending', { errand: 'leaveGuard' }, ['pending']],
    ['after an answer that came before its patience ran out', { errand: 'ask' }, ['approved']],
    ['after a guarded call within a deadline', { errand: 'guard' }, ['succeeded']],
    ['after a guarded call and closing', { errand: 'guard', close: true }, ['succeeded']],
    ['after it stops following the journal', { errand: 'follow' }, ['pending']],
  ])('%s', async ([, options, states]) => {
    const { hr, start } = await openStage();

    expect(await start('leaver', options).exited).toEqual(FINISHED);

    expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(states);
  });
});

test('a process that waits stays alive until the answer, and no longer', async () => {
  const { hr, start } = await openStage();
  const asker = start('asker');
  const { waitingOn: id } = await asker.next();

  await hr.prompts.deny(id, { by: 'ada', reason: 'Not on a Friday.' });

  expect(await asker.next()).toEqual({
    id,
    status: 'denied',
    by: 'ada',
    reason: 'Not on a Friday.',
    replayed: false,
  });
  expect(await asker.exited).toEqual(FINISHED);
});

test('a signal ends a waiting process as it would any other, and its prompt stays', async () => {
  const { hr, start } = await openStage();
  const asker = start('asker');
  const { waitingOn: id } = await asker.next();

  asker.child.kill('SIGINT');

  expect(await asker.exited).toEqual({ code: null, signal: 'SIGINT' });
  expect(await hr.inbox()).toMatchObject([{ id, state: 'pending' }]);
});
