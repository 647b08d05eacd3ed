import { cpSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import * as z from 'zod';
import type { Project } from './project.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const ADDON = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node';
/** Version 13 needs Node-API 10. */
export const NEEDS_SQLITE_12 = Number(process.versions.napi) < 10;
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

/** What the README tells a user to do. A git URL gives the last commit, without any change made since. */
export async function installFully(
  project: Project,
  source: 'tarball' | 'git',
  manager: 'npm' | 'pnpm',
): Promise<void> {
  project.write('package.json', { type: 'module' });
  const spec = source === 'git' ? `git+${pathToFileURL(resolve(CHECKOUT)).href}` : await pack(project);
  if (manager === 'npm') return npmInstall(project, spec);

  const commit = (await project.run('git', '-C', CHECKOUT, 'rev-parse', 'HEAD')).stdout.trim();
  const builds = [
    'better-sqlite3',
    'fs-ext-extra-prebuilt',
    // pnpm 10 knows a package from git only by its URL with the commit.
    ...(source === 'git' ? [`handraise@${spec}`, `handraise@${spec}#${commit}`] : []),
  ];
  const specs = NEEDS_SQLITE_12 ? [spec, 'better-sqlite3@12'] : [spec];
  // The usual store would have the build that an earlier run made, perhaps with another Node.
  const store = `--store-dir=${join(project.scratch, 'pnpm-store')}`;
  await install(project, 'pnpm', 'add', ...specs, store, ...builds.map((name) => `--allow-build=${name}`));
}

export async function pack(project: Project): Promise<string> {
  const args = ['pack', CHECKOUT, '--silent', '--pack-destination', project.scratch];
  const { stdout } = await project.run('npm', ...args);
  // The name comes after whatever the build printed.
  return join(project.scratch, stdout.trim().replace(/^.*\n/s, ''));
}

function npmInstall(project: Project, ...args: string[]): Promise<void> {
  return install(project, 'npm', 'install', '--no-audit', '--no-fund', ...args);
}

async function install(project: Project, manager: string, ...args: string[]): Promise<void> {
  const { stdout, stderr } = await project.run(manager, ...args);
  console.log(`${stderr}${stdout}`.trim());
  const version = (await project.run(manager, '--version')).stdout.trim();
  const sqlite = sqliteVersionIn(dirname(project.dependencies()));
  console.log(`Node ${process.versions.node}, ${manager} ${version}, better-sqlite3 ${sqlite}`);
}

export function sqliteVersionIn(folder: string): string {
  const manifest = readFileSync(join(folder, 'node_modules/better-sqlite3/package.json'), 'utf8');
  return z.object({ version: z.string() }).parse(JSON.parse(manifest)).version;
}
