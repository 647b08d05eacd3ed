import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { shellLine } from '../../src/text/shell-line.js';
import { hasScript, openDesk } from './desk.js';

async function inboxInTerminal(env = {}) {
  const { session, bin, launch } = await openDesk();
  const inbox = shellLine(['sh', '-c', 'echo "pid $$"; exec "$@"', 'sh', ...bin, 'inbox']);
  const line = `stty rows 24 cols 80; stty -g; ${inbox}; echo "exit $?"; stty -g`;
  const terminal = launch(['script', '--quiet', '--command', line, '/dev/null'], env);
  await terminal.says('stdout', 'Nothing is waiting');
  const [, pid] = await terminal.says('stdout', /pid (\d+)/);
  return { ...terminal, session, pid: Number(pid), press: (keys) => terminal.child.stdin.write(keys) };
}

describe.runIf(hasScript)('on a real terminal, the inbox', () => {
  test.each([
    ['q', 0, ({ press }) => press('q')],
    ['Ctrl-C', 130, ({ press }) => press('\x03')],
    ['SIGTERM', 130, ({ pid }) => process.kill(pid, 'SIGTERM')],
  ])('restores it after %s', async (_way, code, leave) => {
    const inbox = await inboxInTerminal();

    leave(inbox);

    const { stdout } = await inbox.ended;
    const [settings] = stdout.split('\r\n');
    expect(stdout).toContain(`\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049lexit ${code}\r\n${settings}\r\n`);
  });

  test('rings for a prompt from another process, and takes a key once the legend lights up', async () => {
    const inbox = await inboxInTerminal();
    const prompt = await inbox.session.raise({ title: 'Deploy?' });
    await inbox.says('stdout', '\x07');
    await inbox.says('stdout', '\x1b\\[1my\x1b');

    inbox.press('y');

    expect(await prompt.decision()).toMatchObject({ status: 'approved', by: 'ann' });
  });

  test('takes it back after being stopped from outside, when a shell has reset it', async () => {
    const inbox = await inboxInTerminal();

    process.kill(inbox.pid, 'SIGSTOP');
    execFileSync('stty', ['--file', `/proc/${inbox.pid}/fd/0`, 'sane']);
    process.kill(inbox.pid, 'SIGCONT');
    await inbox.says('stdout', /Nothing is waiting[^]*Nothing is waiting/);
    inbox.press('q');

    expect((await inbox.ended).stdout).toContain('exit 0');
  });

  test('uses no colour under NO_COLOR', async () => {
    const inbox = await inboxInTerminal({ NO_COLOR: '1' });
    await inbox.session.raise({ title: 'Deploy?' });
    await inbox.says('stdout', 'y approve');

    inbox.press('q');

    expect((await inbox.ended).stdout).not.toMatch(/\[\d+m/);
  });
});
