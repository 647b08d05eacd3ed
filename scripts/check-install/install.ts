import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import * as z from 'zod';
import type { Project } from './project.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const ADDON = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node';
const Lockfile = z.looseObject({
  packages: z.record(z.string(), z.looseObject({ dev: z.boolean().optional() })),
});

/**
 * A short cut, since better-sqlite3 may take minutes to compile: no install script runs, and the project gets the
 * checkout's versions of the dependencies, with the addon that is already built there.
 */
export async function installQuickly(project: Project): Promise<void> {
  const lockfile = Lockfile.parse(JSON.parse(readFileSync(join(CHECKOUT, 'package-lock.json'), 'utf8')));
  const shipped = Object.entries(lockfile.packages).filter(([path, { dev }]) => path !== '' && !dev);
  project.write('package-lock.json', { ...lockfile, packages: Object.fromEntries(shipped) });
  project.write('package.json', { type: 'module' });
  await npmInstall(project, await pack(project), '--ignore-scripts', '--prefer-offline');
  cpSync(join(CHECKOUT, ADDON), project.path(ADDON));
}

/** What a user does. A git URL gives the last commit, without any change made since. */
export async function installFully(project: Project, source: 'tarball' | 'git'): Promise<void> {
  project.write('package.json', { type: 'module' });
  await npmInstall(project, source === 'git' ? `git+${pathToFileURL(CHECKOUT).href}` : await pack(project));
}

export async function pack(project: Project): Promise<string> {
  const args = ['pack', CHECKOUT, '--silent', '--pack-destination', project.scratch];
  const { stdout } = await project.run('npm', ...args);
  // The name comes after whatever the build printed.
  return join(project.scratch, stdout.trim().replace(/^.*\n/s, ''));
}

async function npmInstall(project: Project, ...args: string[]): Promise<void> {
  const { stdout, stderr } = await project.run('npm', 'install', '--no-audit', '--no-fund', ...args);
  console.log(`${stderr}${stdout}`.trim());
  console.log(`Node ${process.versions.node}, better-sqlite3 ${sqliteVersionIn(project.folder)}`);
}

export function sqliteVersionIn(folder: string): string {
  const manifest = readFileSync(join(folder, 'node_modules/better-sqlite3/package.json'), 'utf8');
  return z.object({ version: z.string() }).parse(JSON.parse(manifest)).version;
}
