import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';

const program = `
  import { open } from 'handraise';
  const hr = await open({ home: 'home', config: { rules: [{ allow: 'add' }] } });
  const { value } = await hr.session('agent').guard({ tool: 'add', key: 1 }, () => 1 + 1);
  const entries = ['ai-sdk', 'openai-agents', 'langgraph'].map((name) => import('handraise/' + name));
  console.log(JSON.stringify([value, ...(await Promise.allSettled(entries)).map(({ reason }) => reason?.code)]));
`;

test('the core runs in a project where no framework can be found', () => {
  execFileSync(process.execPath, ['scripts/build-if-stale.js']);
  const project = scratchFolder();
  const installed = (name) => join(project, 'node_modules', name);
  const { files, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  for (const file of [...files.filter((path) => !path.startsWith('!')), 'package.json'])
    cpSync(file, installed(`handraise/${file}`), { recursive: true });
  for (const name of Object.keys(dependencies)) {
    mkdirSync(dirname(installed(name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), installed(name));
  }
  writeFileSync(join(project, 'main.mjs'), program);

  const stdout = execFileSync(process.execPath, ['main.mjs'], { cwd: project, env: {}, encoding: 'utf8' });
  expect(JSON.parse(stdout)).toEqual([2, ...Array(3).fill('ERR_MODULE_NOT_FOUND')]);
});
