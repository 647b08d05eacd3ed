import { execFileSync } from 'node:child_process';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Replaces the folder with a repository that has a fix to commit, and untracked notes to lose. */
export async function createRepository(folder: string): Promise<void> {
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: folder, env: isolatedEnvironment(folder) });
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'README.md'), 'Helo, world.\n');
  git('init', '--quiet', '--initial-branch=main');
  git('add', 'README.md');
  git('commit', '--message', 'Add a README');
  await writeFile(join(folder, 'README.md'), 'Hello, world.\n');
  await writeFile(join(folder, 'notes.txt'), 'The only copy of a very good idea.\n');
}

/** Git needs none of your settings, and cannot find a repository above this one, such as the checkout. */
export function isolatedEnvironment(folder: string): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'))),
    GIT_CEILING_DIRECTORIES: dirname(folder),
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'Agent',
    GIT_AUTHOR_EMAIL: 'agent@example.com',
    GIT_COMMITTER_NAME: 'Agent',
    GIT_COMMITTER_EMAIL: 'agent@example.com',
  };
}
