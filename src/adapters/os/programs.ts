import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import type { Environment } from '../../base/inherited-chain.js';
import { ownFolder } from './installation.js';
import { bestEffort } from './system-calls.js';

/** Nothing ran. `code` is the exit code that a shell gives for the same fault. */
export class CannotStart extends Error {
  override readonly name = 'CannotStart';
  readonly code: 126 | 127;

  constructor(code: 126 | 127, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Throws `CannotStart`. A shell would report these faults only by an exit code, which the command could give too. */
export function checkCanStart(program: string, { cwd, env }: { cwd: string; env: Environment }): void {
  if (!bestEffort(() => statSync(cwd).isDirectory()))
    throw new CannotStart(126, `There is no folder "${cwd}" to run the command in.`);
  // Some shells would read it as an option of `exec`, and run the next word instead.
  if (program.startsWith('-')) {
    throw new CannotStart(127, `"${program}" is an option, not a program. For a file, write ./${program}.`);
  }
  const file = findProgram(program, cwd, env.PATH);
  if (file && isExecutable(file)) return;
  if (file) throw new CannotStart(126, `${file} is not executable. Mend that with chmod +x.`);
  const where = program.includes('/') ? '' : ' in PATH';
  const hint = /\s/.test(program) ? " To run a shell line, write: sh -c 'LINE'" : '';
  throw new CannotStart(127, `There is no program "${program}"${where}.${hint}`);
}

/**
 * The file that a command's first word names: a path as it is, or else the first such file along `path`.
 * As in a shell, one that cannot be executed counts only if there is no other.
 */
export function findProgram(name: string, cwd: string, path = '/usr/bin:/bin'): string | undefined {
  const folders = name.includes('/') ? [''] : path.split(delimiter);
  const files = folders
    .map((folder) => resolve(cwd, folder, name))
    .filter((file) => bestEffort(() => statSync(file, { throwIfNoEntry: false })?.isFile()));
  return files.find(isExecutable) ?? files[0];
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The words that run handraise from any folder and any shell. `script` is its bin, for when it is not installed. */
export function ownCommand(script = packagedBin()): string[] {
  // npm and npx add node_modules folders to PATH only for their own children, and a login shell may drop them.
  const lasting = process.env.PATH?.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const isInstalled = findProgram('handraise', '/', lasting?.join(delimiter)) !== undefined;
  return isInstalled ? ['handraise'] : ownBin(script);
}

/** The words that run this package's own bin, if it has one. */
export function ownBin(script = packagedBin()): string[] {
  return script ? [process.execPath, script] : ['handraise'];
}

/** The path of the package's bin, or nothing if handraise was bundled into another program. */
function packagedBin(): string | undefined {
  const folder = ownFolder();
  return folder && join(folder, 'dist', 'bin.js');
}
