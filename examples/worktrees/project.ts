import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isolatedEnvironment } from '../agent-loop/scratch-repository.js';

// Every run has a new folder, with a repository and a handraise home in it.
const folder = mkdtempSync(join(tmpdir(), 'handraise-example-'));
export const home = join(folder, 'home');
export const repository = join(folder, 'project');
export const plan = join(repository, 'plan.yaml');

// The dispatcher and its workers inherit this, so their git needs none of your settings.
process.env = isolatedEnvironment(repository);

export const git = (...args: string[]): string =>
  execFileSync('git', args, { cwd: repository, encoding: 'utf8' }).trimEnd();

mkdirSync(repository);
writeFileSync(join(repository, 'README.md'), '# Manners\n');
copyFileSync(new URL('plan.yaml', import.meta.url), plan);
git('init', '--quiet', '--initial-branch=main');
git('add', '--all');
git('commit', '--message', 'Plan the work');
