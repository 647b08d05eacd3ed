import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/scratch.js';
import { openBoard } from './support.js';

const AS_TESTER = ['user.name=t', 'user.email=t@t', 'protocol.file.allow=always'].flatMap((one) => [
  '-c',
  one,
]);

export const git = (folder, ...args) =>
  execFileSync('git', ['-C', folder, ...AS_TESTER, ...args], {
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

export function newRepository() {
  const repository = scratchFolder();
  git(repository, 'init');
  git(repository, 'symbolic-ref', 'HEAD', 'refs/heads/main');
  git(repository, 'commit', '--allow-empty', '-m', 'Begin');
  return repository;
}

/** A board whose tasks each write the file that their body names, and sum up what they found. */
export async function withRepository(options) {
  const repository = newRepository();
  const runtime = await openBoard(options);
  function handler({ task }, { cwd }) {
    const found = readdirSync(cwd).filter((name) => name !== '.git');
    if (task.body) writeFileSync(join(cwd, task.body), task.key);
    return found.join(' ') || 'nothing';
  }
  return {
    ...runtime,
    repository,
    add: (key, fields) => runtime.add(key, { workspace: { worktree: repository }, ...fields }),
    work: () => runtime.board.work({ handler, drain: true }),
    /** Each task's body is its worker's script. */
    runScripts: (more) => runtime.board.work({ handler: runScript, drain: true, ...more }),
    folderOf: async (key) => join(runtime.home, 'workspaces', (await runtime.board.get(key)).id),
  };
}

const runScript = ({ task }, { cwd }) =>
  execFileSync('sh', ['-ec', `git() { command git ${AS_TESTER.join(' ')} "$@"; }; ${task.body ?? ''}`], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  });
