import { createRequire } from 'node:module';
import { build } from 'rolldown';
import { beforeAll, expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { agentHook, bin, commandLine, hook, library } from '../rolldown.config.js';
import { bundled } from '../src/adapters/bundled-packages.cjs';
import lateRxjs from '../src/adapters/late-rxjs.cjs';

let bundles;

beforeAll(async () => {
  // Nothing is written, and dist/ is not emptied: other tests are using it.
  const inMemory = async (config) =>
    (await build({ ...config, output: { ...config.output, cleanDir: false }, write: false })).output;
  bundles = {
    library: await inMemory(library),
    commandLine: await inMemory(commandLine),
    bin: await inMemory(bin),
    hook: await inMemory(hook),
    agentHook: await inMemory(agentHook),
  };
}, 60_000);

const packagesIn = (files) =>
  new Set<string>(
    files
      .flatMap(({ moduleIds = [] }) => moduleIds)
      .flatMap((id) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(id)?.[1] ?? []),
  );

const dynamicImportsOf = ({ code = '' }) =>
  code.match(/(?<=\bimport\(\s*(?:\/\*.*?\*\/\s*)?")[^."][^"]*/g) ?? [];

/** The files and packages that are loaded before an entry point runs. */
function loadedBy(files, entry) {
  const loaded = new Set([entry]);
  for (const name of loaded) {
    for (const next of files.find(({ fileName }) => fileName === name)?.imports ?? []) loaded.add(next);
  }
  return [...loaded];
}

test.for(['library', 'commandLine'])('the %s comes with the licence of all that it bundles', (name) => {
  const packages = packagesIn(bundles[name]);
  expect(packages).toContain('zod');
  for (const one of packages) {
    const licence = bundles[name].find(({ fileName }) => fileName === `licences/${one}.txt`);
    expect(licence?.source, `the licence of ${one}`).toMatch(/copyright/i);
  }
});

test("the library uses its user's xstate and rxjs", () => {
  expect([...packagesIn(bundles.library)].filter((name) => ['xstate', 'rxjs'].includes(name))).toEqual([]);
});

test("the library loads rxjs at first use, and its streams are then those of its user's copy", () => {
  expect(loadedBy(bundles.library, 'index.js').filter((name) => name.includes('rxjs'))).toEqual([
    '#late-rxjs',
  ]);
  const taken = bundles.library.flatMap(
    ({ code = '' }) => /\{ (.*) \} from "#late-rxjs"/.exec(code)?.[1].match(/(?<=^|, )\w+/g) ?? [],
  );
  expect(new Set(taken)).toEqual(new Set(Object.keys(lateRxjs)));
  expect(new lateRxjs.Observable(() => {})).toBeInstanceOf(createRequire(import.meta.url)('rxjs').Observable);
});

test("the library has no import() of a dependency, whose CommonJS has no named exports in a user's webpack build", () => {
  const late = bundles.library.flatMap(dynamicImportsOf);
  expect(late).toContain('@statelyai/inspect');
  expect(late.filter((name) => name.split('/')[0] in manifest.dependencies)).toEqual([]);
});

test("the library keeps the optional addon out of a user's bundle, where it could not find its binary", () => {
  const imported = bundles.library.flatMap((file) => [...(file.imports ?? []), ...dynamicImportsOf(file)]);
  expect([...imported, ...Object.keys(bundled)]).not.toContain('fs-ext-extra-prebuilt');
});

test('the client imports nothing, and so runs in a browser', () => {
  expect(loadedBy(bundles.library, 'client.js')).toEqual(['client.js']);
});

test('the machines need only xstate, and so run in a browser', () => {
  expect(loadedBy(bundles.library, 'machines.js').filter((name) => !name.endsWith('.js'))).toEqual([
    'xstate',
  ]);
});

test('the command line loads no runtime before it knows what to do', () => {
  const loaded = loadedBy(bundles.commandLine, 'command-line.js');
  const packages = packagesIn(bundles.commandLine.filter(({ fileName }) => loaded.includes(fileName)));
  expect(packages).toContain('commander');
  expect([...packages].filter((name) => ['xstate', 'yaml', 'zod'].includes(name))).toEqual([]);
  expect(loaded.filter((name) => !/^node:|\.js$/.test(name))).toEqual([]);
});

test('the bin is one file with no package in it', () => {
  expect(bundles.bin).toHaveLength(1);
  expect([...packagesIn(bundles.bin)]).toEqual([]);
});

test('the hook is one file that its loader can run, without the commands or the features that it does not use', () => {
  const [{ code, moduleIds }, ...others] = bundles.hook.filter(({ type }) => type === 'chunk');
  expect(others).toEqual([]);
  expect(code).not.toMatch(/\bimport\(|\P{ASCII}/u);
  expect(moduleIds.filter((id) => /commander|runtime\/(handraise|board\/dispatcher)\.ts/.test(id))).toEqual(
    [],
  );
});

test("the agents' hook starts with no package, and with only the parts of Node that cost nothing", () => {
  const [entry] = bundles.agentHook;
  expect([...packagesIn([entry])]).toEqual([]);
  expect(entry.imports.toSorted()).toEqual(['node:fs', 'node:os', 'node:path', 'node:util']);
});

test('the dependencies are the packages that the build leaves outside', () => {
  const outside = [...bundles.library, ...bundles.commandLine].flatMap((file, _, files) =>
    [...(file.imports ?? []), ...dynamicImportsOf(file)]
      .filter((name) => !/^node:|^#/.test(name) && !files.some(({ fileName }) => fileName === name))
      .map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]),
  );
  const { dependencies, optionalDependencies, peerDependencies } = manifest;
  // Only the declarations import these.
  const forTypes = ['zod', '@anthropic-ai/claude-agent-sdk', '@opentelemetry/api'];
  // A peer of Slack's socket client, held at the last major version that Node 20 can load.
  const peers = ['undici'];
  const required = [...Object.keys(bundled), 'fs-ext-extra-prebuilt', 'rxjs'];
  expect(new Set([...outside, ...required, ...forTypes, ...peers])).toEqual(
    new Set(Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })),
  );
});
