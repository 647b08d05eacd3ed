import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { findPostgres, startPostgres } from '../postgres-server.js';
import { ADDON, CHECKOUT, NEEDS_SQLITE_12, pack, sqliteVersionIn } from './install.js';
import type { Project } from './project.js';

/** An app that mounts the handler, and approves its own call through the client. Its argument is the store. */
const APP = `
import { open } from 'handraise';
import { createClient } from 'handraise/client';
import { createHandler } from 'handraise/server';

async function main(store) {
  const hr = await open({ store });
  const handler = createHandler(hr, { authenticate: () => ({ by: 'ann' }) });
  const fetch = (url, init) => handler(new Request(url, init));
  const client = createClient({ url: 'http://app.test/approvals', fetch });
  const inbox = client.liveInbox();
  const leave = inbox.subscribe(() => inbox.getSnapshot().items.forEach(({ id }) => client.prompts.approve(id)));
  const call = { tool: 'refund', input: {}, schema: { type: 'object' }, key: null };
  const { value } = await hr.session('chat').guard(call, () => 'paid');
  leave();
  await hr.close();
  const script = await fetch('http://app.test/approvals/page.js');
  return value + ', ' + script.headers.get('Content-Type');
}
main(process.argv[2]).then(console.log, (error) => console.log(error.code + ': ' + error.message));
`;

/** Takes a turn that holds voicemode's lock, in a home of its own. */
const SPEAKER = `
import { open } from 'handraise';

process.env.HOME = process.cwd();
const hr = await open({ store: ':memory:', config: { conch: { voicemode: true } } });
console.log((await hr.conch().withTurn('speaker', () => {})).status);
await hr.close();
`;

const PNPM = 'pnpm@10';
const WORKED = /^paid, text\/javascript/;

async function outputOf(project: Project, program: string, store = ':memory:'): Promise<string> {
  return (await project.run(process.execPath, program, store)).stdout;
}

async function appRuns(project: Project): Promise<void> {
  project.write('app.js', APP);
  assert.match(await outputOf(project, 'app.js'), WORKED);
}

export async function voicemodeLocks(project: Project): Promise<void> {
  project.write('speaker.js', SPEAKER);
  assert.equal(await outputOf(project, 'speaker.js'), 'finished\n');
}

/** With no option but the platform and the format. Gives the bundles' names. */
async function bundle(project: Project): Promise<string[]> {
  project.write('app.js', APP);
  const bundles = Object.entries({ cjs: 'bundle.cjs', esm: 'bundle.mjs' }).map(async ([format, file]) => {
    const options = ['--bundle', '--platform=node', `--format=${format}`, `--outfile=${file}`];
    const esbuild = join(CHECKOUT, 'node_modules/.bin/esbuild');
    const { stderr } = await project.run(esbuild, 'app.js', ...options, '--log-level=warning');
    assert.equal(stderr, '');
    return file;
  });
  return Promise.all(bundles);
}

export async function esbuildBundlesRun(project: Project): Promise<void> {
  const bundles = await bundle(project);
  for (const file of bundles) assert.match(await outputOf(project, file), WORKED);
  const alone = join(project.scratch, 'bundle.cjs');
  cpSync(project.path('bundle.cjs'), alone);
  assert.match(await outputOf(project, alone), /^store_failed: .*npm install better-sqlite3@1/);

  const programs = findPostgres();
  if (!programs) return assert(!process.env.CI, 'PostgreSQL is not installed.');
  const server = await startPostgres(programs);
  try {
    for (const file of [...bundles, alone]) assert.match(await outputOf(project, file, server.url), WORKED);
  } finally {
    await server.remove();
  }
}

/** pnpm runs no install script unless it is told to, and takes the newest better-sqlite3 whatever the Node. */
export async function pnpmInstallWorks(project: Project): Promise<void> {
  const pnpm = (...args: string[]) =>
    project.run('npx', '--yes', '--prefer-offline', PNPM, ...args, '--prefer-offline');
  project.write('package.json', { type: 'module' });
  await pnpm('add', await pack(project));
  if (NEEDS_SQLITE_12) {
    project.write('app.js', APP);
    for (const file of ['app.js', ...(await bundle(project))])
      assert.match(await outputOf(project, file), /^store_failed: .*pnpm add better-sqlite3@12/);
    await pnpm('add', `better-sqlite3@${sqliteVersionIn(CHECKOUT)}`);
    assert.match(await outputOf(project, 'app.js'), /^store_failed: .*pnpm approve-builds/);
    // In place of that, which would compile for minutes.
    cpSync(join(CHECKOUT, ADDON), project.path(ADDON));
  }
  await appRuns(project);
  for (const file of await bundle(project)) assert.match(await outputOf(project, file), WORKED);
}
