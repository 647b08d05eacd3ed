import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { toError } from '../../base/error.js';

const OUTPUT_LIMIT_BYTES = 16 * 1024 * 1024;

/** Runs git in a folder, with no shell, and gives its output. It rejects with git's own words. */
export async function git(folder: string, ...args: string[]): Promise<string> {
  // Set inside a git hook, these would point every command at the hook's repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  try {
    const { stdout } = await promisify(execFile)('git', ['-C', folder, ...args], {
      env,
      maxBuffer: OUTPUT_LIMIT_BYTES,
    });
    return stdout.trim();
  } catch (cause) {
    const error = toError(cause);
    const said = 'stderr' in error && typeof error.stderr === 'string' ? error.stderr.trim() : '';
    throw new Error(said || error.message, { cause });
  }
}

export const gitSucceeds = (folder: string, ...args: string[]): Promise<boolean> =>
  git(folder, ...args).then(
    () => true,
    () => false,
  );

/** For the commits that handraise makes. They need no identity, key or hook of the user's. */
export const AS_HANDRAISE = [
  '-c',
  'user.name=handraise',
  '-c',
  'user.email=handraise@localhost',
  '-c',
  'commit.gpgsign=false',
];
