import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { bestEffort } from '../../src/adapters/os/system-calls.js';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { programPath } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

// The `script` of util-linux gives a command a real terminal. That of BSD takes other arguments.
export const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes(
  'util-linux',
);

/** A folder and a home to run the real command line in, and a runtime on the same store. */
export async function openDesk() {
  const folder = realpathSync(scratchFolder());
  const home = join(folder, 'our home');
  const { hr, session } = await openRuntime({ home, clock: systemClock });
  const bin = [process.execPath, programPath('handraise')];
  const env = { PATH: process.env.PATH, HOME: folder, HANDRAISE_HOME: home, USER: 'ann', TERM: 'xterm' };

  const launch = (argv, more = {}) => watch(argv, { cwd: folder, env: { ...env, ...more } });
  const start = (...args) => launch([...bin, ...args]);
  return {
    hr,
    session,
    folder,
    home,
    bin,
    launch,
    start,
    handraise: (...args) => start(...args).ended,
    /** Starts `run`, and approves it. */
    approved: async (args, approval = {}) => {
      const run = start('run', ...args);
      const id = await run.promptId();
      await hr.prompts.approve(id, { by: 'ann', ...approval });
      return { ...run, id };
    },
  };
}

/** Runs a process as a job of its own, as a shell does. The job is killed when the test ends. */
function watch([program, ...args], options) {
  const child = spawn(program, args, { ...options, detached: true });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  let isOver = false;
  const ended = once(child, 'close').then(([code]) => {
    isOver = true;
    return { code, ...output };
  });
  const signalJob = (signal) => isOver || bestEffort(() => process.kill(-Number(child.pid), signal));
  onTestFinished(() => void signalJob('SIGKILL'));

  async function says(name, pattern) {
    for (;;) {
      const match = output[name].match(pattern);
      if (match) return match;
      if (isOver) throw new Error(`It ended without saying ${pattern}: ${JSON.stringify(output)}`);
      await Promise.race([once(child[name], 'data'), ended]);
    }
  }

  const promptId = async () => (await says('stderr', / deny (\w{14})/))[1];
  return { child, ended, says, signalJob, promptId };
}
