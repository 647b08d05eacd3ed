import { expect, test } from 'vitest';
import { systemChildren } from '../../src/adapters/os/system-children.js';
import { outcomeOfExit } from '../../src/runtime/jobs/job-outcome.js';
import { scratchFolder } from '../support/scratch.js';

test.for([
  ['whose gate never opened was interrupted', 'abandon', 'interrupted', ''],
  ['that ran and left no exit status has crashed', 'open', 'crashed', 'ran\n'],
])('a successor finds that a command %s', async ([, act, cause, printed]) => {
  const folder = scratchFolder();
  const children = systemChildren(folder);
  const command = ['sh', '-c', 'echo ran; kill -KILL 0'];
  const child = await children.start(
    'job',
    { command, cwd: folder, env: process.env, stdin: '' },
    { mostBytes: 1000 },
  );
  child[act]();
  await child.exit();
  await child.release();

  const found = await children.find('job', child.leader);

  const { ending } = await outcomeOfExit(found, await found.exit(), undefined);
  expect([ending.cause, found.readStdout(100).text]).toEqual([cause, printed]);
});
