import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { CHECKOUT } from './install.js';
import type { Project } from './project.js';

const CORE = ['handraise', 'handraise/machines', 'handraise/testing', 'handraise/server', 'handraise/client'];
const names = z.record(z.string(), z.unknown()).transform((record) => Object.keys(record));
const Manifest = z.object({ exports: names, peerDependencies: names });

const PROGRAM = `
import { open } from 'handraise';
const hr = await open();
const outcome = await hr.session('s').guard({ tool: 't', input: { n: 1 }, key: null }, ({ n }) => n + 1);
// @ts-expect-error The value is a number.
if (outcome.status === 'succeeded') outcome.value satisfies string;
`;

export async function coreStandsAlone(project: Project): Promise<void> {
  const present = manifestIn(project).peerDependencies.filter(
    // The MCP server's package depends on this one. test/build.test.ts holds that handraise itself never loads it.
    (name) => name !== '@opentelemetry/api' && existsSync(join(project.dependencies(), name)),
  );
  assert.deepEqual(present, [], 'A framework was installed with handraise.');
  await importAll(project, CORE);
  lend(project, '@types/node');
  assert.deepEqual(await typeErrors(project, CORE), []);
}

export async function everyEntryPointLoads(project: Project): Promise<void> {
  const { exports, peerDependencies } = manifestIn(project);
  for (const name of peerDependencies) lend(project, name);
  const all = exports.filter((path) => !path.endsWith('.json')).map((path) => `handraise${path.slice(1)}`);
  const [errors] = await Promise.all([typeErrors(project, all), importAll(project, all)]);
  // Some frameworks' own declarations fail without skipLibCheck. Being links, they lie outside the project.
  const ours = errors.filter((line) => !line.startsWith('../'));
  assert.deepEqual(ours, []);
}

function manifestIn(project: Project): z.infer<typeof Manifest> {
  return Manifest.parse(
    JSON.parse(readFileSync(project.path('node_modules/handraise/package.json'), 'utf8')),
  );
}

function lend(project: Project, name: string): void {
  const link = project.path('node_modules', name);
  // A dependency may have brought it.
  if (existsSync(link)) return;
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules', name), link);
}

async function importAll(project: Project, entryPoints: string[]): Promise<void> {
  project.write('imports.js', entryPoints.map((name) => `import '${name}';`).join('\n'));
  await project.run(process.execPath, 'imports.js');
}

async function typeErrors(project: Project, entryPoints: string[]): Promise<string[]> {
  const exports = entryPoints.map((name, index) => `export * as entry${index} from '${name}';`);
  project.write('main.ts', [PROGRAM, ...exports].join('\n'));
  project.write('tsconfig.json', {
    compilerOptions: {
      strict: true,
      skipLibCheck: false,
      module: 'nodenext',
      target: 'es2023',
      lib: ['es2023'],
      types: ['node'],
      noEmit: true,
    },
    files: ['main.ts'],
  });
  try {
    await project.run(join(CHECKOUT, 'node_modules/.bin/tsc'), '--pretty', 'false');
    return [];
  } catch (error) {
    const errors = z
      .object({ stdout: z.string() })
      .parse(error)
      .stdout.match(/^.*error TS\d+.*$/gm);
    if (!errors) throw error;
    return errors;
  }
}
