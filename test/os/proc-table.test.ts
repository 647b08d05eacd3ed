import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openProcTable } from '../../src/adapters/os/process-table.js';
import { createProcesses } from '../../src/adapters/os/system-processes.js';
import { scratchFolder } from '../support/scratch.js';

const MACHINE_ID = '0123456789abcdef0123456789abcdef';
const CONTAINER = 'pid:[4026532777]';

const statLine = ({ name = 'node', state = 'S', threads = 7 } = {}) =>
  `${process.pid} (${name}) ${state} 1 1 1 0 -1 4194304 9 0 0 0 3 1 0 0 20 0 ${threads} 0 424242 1000 50\n`;

/** A Linux system as files, on which this process is listed unless `stat` is empty. */
function linux({
  machineId = MACHINE_ID,
  bootId = 'today',
  pidNamespace = 'pid:[4026531836]',
  self = process.pid,
  stat = statLine(),
} = {}) {
  const root = scratchFolder();
  const place = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  writeFileSync(place('etc/machine-id'), `${machineId}\n`);
  writeFileSync(place('proc/sys/kernel/random/boot_id'), `${bootId}\n`);
  symlinkSync(pidNamespace, place(`proc/${self}/ns/pid`));
  symlinkSync(String(self), place('proc/self'));
  if (stat) writeFileSync(place(`proc/${process.pid}/stat`), stat);
  return createProcesses(() => openProcTable(root));
}

test('a system without /proc has no such table', () => {
  expect(openProcTable(scratchFolder())).toBeUndefined();
});

test.each(['node', 'a b', ') Z (', 'a\n) 1 2'])('the start time is found after the name %j', async (name) => {
  expect(await linux({ stat: statLine({ name }) }).self()).toMatchObject({ startTime: 424242 });
});

test.each([
  ['gone', 1],
  ['alive', 2],
])('a process whose first thread has ended is %s with %i threads listed', async (verdict, threads) => {
  expect(await linux({ stat: statLine({ state: 'Z', threads }) }).probe(await linux().self())).toBe(verdict);
});

describe('a process that cannot be seen', () => {
  test('is unknown when /proc hides it', async () => {
    expect(await linux({ stat: '' }).probe(await linux().self())).toBe('unknown');
  });

  test("is unknown when /proc hides it and it is another user's", async () => {
    const kill = vi.spyOn(process, 'kill').mockImplementation(() => {
      throw Object.assign(new Error('kill EPERM'), { code: 'EPERM' });
    });
    onTestFinished(() => kill.mockRestore());
    expect(await linux({ stat: '' }).probe(await linux().self())).toBe('unknown');
  });

  test('is not taken for a reused pid by someone who can see it', async () => {
    expect(await linux().probe(await linux({ stat: '' }).identify(process.pid))).toBe('unknown');
  });

  test("is unknown when /proc lists another namespace's processes", async () => {
    const processes = linux({ self: process.pid + 1, stat: statLine({ state: 'Z', threads: 1 }) });
    expect(await processes.probe(await linux().self())).toBe('unknown');
  });
});

describe('another boot under the same host name', () => {
  const verdict = async (then, now) => linux(now).probe(await linux({ bootId: 'yesterday', ...then }).self());

  test('is gone on the same machine, though its pid and start time are in use again', async () => {
    expect(await verdict({}, {})).toBe('gone');
  });

  test.each([
    ['another machine', { machineId: 'f'.repeat(32) }, {}],
    ['machines with no id', { machineId: '' }, { machineId: '' }],
    ['machines whose id is not yet set', { machineId: 'uninitialized' }, { machineId: 'uninitialized' }],
    ['containers from one image', { pidNamespace: CONTAINER }, { pidNamespace: CONTAINER }],
    ['a container, seen from a machine', { pidNamespace: CONTAINER }, {}],
    ['a machine, seen from a container', {}, { pidNamespace: CONTAINER }],
  ])('is unknown for %s', async (_, then, now) => {
    expect(await verdict(then, now)).toBe('unknown');
  });

  test('a renamed clone of this machine is unknown', async () => {
    const clone = { ...(await linux({ bootId: 'other' }).self()), host: 'clone' };
    expect(await linux().probe(clone)).toBe('unknown');
  });

  test('the machine id itself is never stored', async () => {
    expect(JSON.stringify(await linux().self())).not.toContain(MACHINE_ID.slice(0, 12));
  });
});
