// A user's machine for one test: a home, a project, a real agent aimed at the stand-in, and the built handraise.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { bestEffort } from '../../src/adapters/os/system-calls.js';
import { shLine } from '../../src/base/sh-line.js';
import { open } from '../../src/index.js';
import { Handraise } from '../../src/internal.js';
import { AGENTS, write } from './agents.js';
import { startModel } from './stand-in.js';

/** `rules` go into the config. With `connect: false`, the agent is as it would be alone. */
export async function openDesk(name, { rules = [], connect = true } = {}) {
  const agent = AGENTS[name];
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'handraise-')));
  const [home, project, bin] = ['home', 'shop', 'bin'].map((folder) => join(root, folder));
  const model = await startModel();
  mkdirSync(project);
  const install = (as, words) => write(join(bin, as), `#!/bin/sh\nexec ${shLine(words)} "$@"\n`, 0o755);
  install('handraise', [process.execPath, resolve('dist/bin.js')]);
  install(name, agent.program);
  // For agents that run their commands in a login shell.
  write(join(home, '.profile'), `PATH=${shLine([bin])}:$PATH\n`);
  const env = {
    PATH: [bin, dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(':'),
    HOME: home,
    USER: 'ann',
    SHELL: '/bin/bash',
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
    ...agent.setUp({ home, project, url: model.url }),
  };
  const inProject = { cwd: project, env };
  const git = (...words) => execFileSync('git', words, inProject);
  git('init', '-q', '-b', 'main');
  write(join(home, '.handraise/config.yaml'), { rules });
  const hr = await open({ home: join(home, '.handraise') });

  const terminals = [];
  const logs = join(home, '.handraise/logs');
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail')
      console.log(
        ...(bestEffort(() => readdirSync(logs, { recursive: true })) ?? []).map((file) =>
          bestEffort(() => readFileSync(join(logs, file), 'utf8')),
        ),
        ...terminals.map(({ screen }) => bestEffort(screen)),
        model.heard.slice(-3000),
        await hr.inbox(),
      );
    for (const terminal of terminals) terminal.close();
    model.close();
    await hr.close();
    await expect.poll(() => killProcessesOf(home)).toBe(0);
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  function start([program, ...args]) {
    const child = spawn(program, args, { ...inProject, stdio: ['ignore', 'pipe', 'pipe'] });
    const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
    return Object.assign(
      ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })),
      { child },
    );
  }

  function openTerminal(words) {
    const socket = join(root, `tmux-${terminals.length}`);
    const tmux = (...args) =>
      execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...args], {
        ...inProject,
        encoding: 'utf8',
        stdio: 'pipe',
      });
    tmux('new-session', '-d', '-x', '120', '-y', '50', ...words);
    const screen = () => tmux('capture-pane', '-p');
    const terminal = {
      screen,
      pid: Number(tmux('display-message', '-p', '#{pane_pid}')),
      shows: (pattern) => expect.poll(screen).toMatch(pattern),
      /** Presses the keys for as long as the screen shows this, since a dialog ignores those that come too soon. */
      async answer(dialog, ...keys) {
        await terminal.shows(dialog);
        const press = () => screen().match(dialog) && tmux('send-keys', ...keys);
        await expect.poll(press, { interval: 1500 }).toBeNull();
      },
      close: () => bestEffort(() => tmux('kill-server')),
    };
    terminals.push(terminal);
    return terminal;
  }

  const handraise = (...words) => start([join(bin, 'handraise'), ...words]);
  if (connect) expect(await handraise('connect', name)).toMatchObject({ code: 0 });
  const sessions = (options) => Handraise.agentSessionsOf(hr).list(options);
  return {
    root,
    home,
    project,
    model,
    hr,
    env,
    git,
    handraise,
    openTerminal,
    sessions,
    shell: agent.shell,
    /** Whether a file is there, from the project. */
    has: (path) => existsSync(resolve(project, path)),
    /** Runs the agent with no terminal, until the model's script is over. */
    headless(script, ...flags) {
      model.script = script;
      return start([...agent.program, ...agent.headless('Go'), ...flags]);
    },
    /** Starts the agent in a terminal, with a first message. */
    interactive(script, ...flags) {
      model.script = script;
      return openTerminal([...agent.program, ...agent.interactive('Go'), ...flags]);
    },
    /** Waits until the inbox has an item that shows this text. */
    async prompt(shown) {
      const find = async () => (await hr.inbox()).find((item) => JSON.stringify(item).includes(shown));
      let found;
      await expect
        .poll(async () => (found = await find()), { message: `The inbox never showed "${shown}"` })
        .toBeDefined();
      return found;
    },
    /** Changes a file in the home. */
    edit: (path, change) => write(join(home, path), change(readFileSync(join(home, path), 'utf8'))),
    pidsOf: (word) =>
      processesOf(home).filter((pid) =>
        bestEffort(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(word)),
      ),
    commandOf: (pid) => bestEffort(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')),
    inboxEmpties: () => expect.poll(() => hr.inbox()).toEqual([]),
    sessionBecomes: (state) =>
      expect.poll(async () => (await sessions({ all: true })).at(-1)?.state).toBe(state),
  };
}

/** Agents leave servers running, in sessions of their own. Only what this test started has its home. */
function processesOf(home) {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) =>
      bestEffort(() => readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`HOME=${home}`)),
    );
}

function killProcessesOf(home) {
  const pids = processesOf(home);
  for (const pid of pids) bestEffort(() => process.kill(pid, 'SIGKILL'));
  return pids.length;
}
