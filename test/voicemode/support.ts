import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { withConch } from '../conch/support.js';
import { startProgram } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

export const HOUR = 3_600_000;
/** Above the highest pid that a kernel gives. */
export const DEAD_PID = 2 ** 30;

/** As voicemode writes a time: by the local clock, with microseconds and no zone. */
export const localTime = (inMs = 0) =>
  `${new Date(Date.now() + inMs).toLocaleString('sv').replace(' ', 'T')}.000250`;

/** voicemode's files ring no bell, so a test can only look until they have changed. */
export const eventually = (look) => expect.poll(look, { interval: 5, timeout: 30_000 });

/** A home folder for this process and its children, in a zone that is far from UTC, and voicemode's files in it. */
export function scratchHome(zone = 'Asia/Kathmandu') {
  const home = scratchFolder();
  vi.stubEnv('HOME', home);
  vi.stubEnv('TZ', zone);
  onTestFinished(() => vi.unstubAllEnvs());
  if (homedir() !== home)
    throw new Error('HOME did not move, so the test would touch the real ~/.voicemode.');

  const path = (name = 'conch') => join(home, '.voicemode', name);
  function read(name) {
    try {
      return JSON.parse(readFileSync(path(name), 'utf8'));
    } catch {
      return undefined;
    }
  }
  /** Makes a file look as if it had last been written a while ago. */
  const age = (name) => utimesSync(path(name), new Date(Date.now() - HOUR), new Date(Date.now() - HOUR));
  return {
    path,
    age,
    payload: () => read('conch'),
    grant: () => read('conch.grant'),
    hasLockFile: () => existsSync(path()),
    waiters: () =>
      (existsSync(path('conch.queue.d')) ? readdirSync(path('conch.queue.d')) : [])
        .filter((name) => name.endsWith('.json'))
        .map((name) => read(`conch.queue.d/${name}`)),
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content));
      age(name);
    },
  };
}

function startPuppet(name, options, env) {
  const program = startProgram(name, [JSON.stringify(options)], { env: { ...process.env, ...env } });
  return {
    ...program,
    pid: program.child.pid,
    do(...command) {
      program.send(command);
      return program.next();
    },
  };
}

export const startVoicemode = (session = 'mina', options = {}) =>
  startPuppet('voicemode-stand-in', { session, ...options });

export const startNeighbour = (session, options, env) =>
  startPuppet('voicemode-neighbour', { session, ...options }, env);

/** A runtime whose default conch is tied to voicemode, a voicemode process, and the files between them. */
export async function openBesideVoicemode({ zone, clock = systemClock } = {}) {
  const files = scratchHome(zone);
  const runtime = await openRuntime({ clock, config: { conch: { voicemode: true, hold: '1h' } } });
  onTestFinished(() => expect(runtime.warnings).toEqual([]));
  return {
    ...withConch(runtime),
    files,
    voicemode: startVoicemode(),
    startNeighbour: (session, options, env) =>
      startNeighbour(session, { home: runtime.home, ...options }, env),
  };
}
