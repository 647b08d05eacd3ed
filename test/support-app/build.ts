import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SOURCE = 'examples/support-app';

/** Builds the installed app outside the checkout, where it can borrow no package. `SUPPORT_APP` names a built one. */
export default function build(project) {
  if (process.env.SUPPORT_APP) return project.provide('app', process.env.SUPPORT_APP);
  const app = mkdtempSync(join(tmpdir(), 'handraise-support-app-'));
  const remove = () => rmSync(app, { recursive: true, force: true });
  const leftOver = ['.next', '.data'].map((name) => join(SOURCE, name));
  try {
    cpSync(SOURCE, app, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (path) => !leftOver.includes(path),
    });
    const env = { PATH: process.env.PATH, HOME: app, NEXT_TELEMETRY_DISABLED: '1' };
    execFileSync('node_modules/.bin/next', ['build'], { cwd: app, env, stdio: 'inherit' });
  } catch (error) {
    remove();
    throw error;
  }
  project.provide('app', app);
  return remove;
}
