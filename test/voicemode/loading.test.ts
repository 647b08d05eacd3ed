import { existsSync, readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { open } from '../../src/index.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { scratchHome, startNeighbour } from './support.js';

// In this file's process alone: the programs that it starts have the real one.
vi.mock('../../src/adapters/os/installation.js', async (original) => {
  const installation = await original();
  const real = installation.installedRequire();
  const load = Object.assign((name) => real(name.replace('fs-ext', 'not-installed')), real);
  return { ...installation, installedRequire: () => load };
});

test.for([false, true])('the native lock is loaded only if the conch is tied (%s)', async (voicemode) => {
  const files = scratchHome();
  const neighbour = startNeighbour('a', { home: scratchFolder(), voicemode });
  await neighbour.do('acquire');
  const isLoaded = (await neighbour.do('addons')).some((path) => path.includes('fs-ext'));
  expect([isLoaded, existsSync(files.path(''))]).toEqual([voicemode, voicemode]);
});

test('without the native lock, an untied conch works', async () => {
  scratchHome();
  const { hr } = await openRuntime();
  expect((await hr.conch().acquire('a')).status).toBe('acquired');
});

test('without the native lock, a tied conch stops the start and says what to install', async () => {
  scratchHome();
  const home = scratchFolder();
  await expect(open({ home, config: { conch: { voicemode: 'phone' } } })).rejects.toMatchObject({
    code: 'invalid_config',
    message: expect.stringContaining('Run "npm install fs-ext-extra-prebuilt"'),
  });
  expect(readdirSync(home)).toEqual([]);
});
