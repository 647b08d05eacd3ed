import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { findCandidates } from '../../src/adapters/os/job-processes.js';
import { systemProcesses } from '../../src/adapters/os/system-processes.js';

test.runIf(process.platform === 'linux')(
  "a process that has left its job's group is found even in the middle of an exec",
  async () => {
    const leader = await systemProcesses.self();
    const again = 'exec sh -c "$0" "$0"';
    const env = { PATH: process.env.PATH, HANDRAISE_JOB: 'store/restless' };
    const daemon = spawn('sh', ['-c', again, again], { env, detached: true, stdio: 'ignore' });
    onTestFinished(() => void daemon.kill('SIGKILL'));
    await once(daemon, 'spawn');

    for (let look = 0; look < 100; look++) {
      const candidates = await findCandidates('restless', leader);
      expect(candidates).toContainEqual({ pid: daemon.pid, inGroup: false, marked: true });
    }
  },
);
