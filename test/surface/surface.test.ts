import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { EXIT } from '../../src/cli/exit.js';
import { createProgram } from '../../src/cli/program.js';
import { Agent } from '../../src/integrations/mcp/agent.js';
import { serverFor } from '../../src/integrations/mcp/serve.js';
import { checkConfig } from '../../src/runtime/config/config.js';
import { builtInKinds } from '../../src/runtime/kinds.js';
import { toPrometheus } from '../../src/server/prometheus.js';
import { openApi, routesOf } from '../http/support.js';
import { closureOf, exportsOf, valuesOf } from './declarations.js';

const entryPoints = Object.entries(manifest.exports).flatMap(([path, { types, default: code }]) =>
  types ? { name: `handraise${path.slice(1)}`, types, code } : [],
);

const section = (title, lines) => `# ${title}\n\n${lines.join('\n')}\n`;
/** One member a line, so that a change shows as one line too. */
const entry = (head, members) => [head, ...members.map((member) => `  ${member}`)].join('\n');

function exportLines({ name: entryPoint, types }) {
  // The names of the charts' types are promised, and what is in them is not.
  const hasOpenTypes = entryPoint === 'handraise/machines';
  return exportsOf(types)
    .toSorted((a, b) => a.isTypeOnly - b.isTypeOnly || (a.name < b.name ? -1 : 1))
    .map(({ name, isTypeOnly, members }) =>
      entry(isTypeOnly ? `type ${name}` : name, hasOpenTypes ? [] : members.toSorted()),
    );
}

function commandLines(command, path = [], inherited = []) {
  const choices = ({ argChoices }) => (argChoices ? ` = ${argChoices.join('|')}` : '');
  const words = command.registeredArguments.map((argument) => {
    const name = `${argument.name()}${argument.variadic ? '...' : ''}`;
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  const flags = command.options.map(
    (option) => `${option.flags}${choices(option)}${option.mandatory ? ' (required)' : ''}`,
  );
  const here = [...path, command.name()];
  const common = command.parent ? inherited : flags;
  const own = flags.filter((flag) => !inherited.includes(flag));
  // A hidden command is one that handraise starts for itself.
  const visible = command.createHelp().visibleCommands(command);
  const offered = command.commands.filter((child) => visible.includes(child));
  return [
    entry([...here, ...words].join(' '), own.toSorted()),
    ...offered.flatMap((child) => commandLines(child, here, common)),
  ];
}

async function toolLines(hr) {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await serverFor(new Agent(hr, { session: 'coder', board: hr.board(), waitMs: 0 })).connect(ours);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(theirs);
  const { tools } = await client.listTools().finally(() => client.close());
  return tools.map(({ name, inputSchema: { properties = {}, required = [] } }) =>
    entry(
      name,
      Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`)),
    ),
  );
}

/** The refusal of an unknown key names those that are known. */
function keysAllowedIn(config) {
  try {
    checkConfig(config, { takesMilliseconds: false, locate: () => '' });
    return [];
  } catch ({ message }) {
    return /The keys allowed here are: (.*)\./.exec(message)?.[1].split(', ') ?? [];
  }
}

const configLines = () =>
  keysAllowedIn({ no: ['such'] }).map((key) =>
    entry(key, keysAllowedIn({ [key]: key === 'rules' ? [{ no: 'such' }] : { no: ['such'] } })),
  );

/** Only handraise's own processes pass these to one another. */
const PRIVATE_VARIABLES = /_(BINDING_RULES|CONNECTED|DRIVEN|HOOK)$/;

function variableLines() {
  const names = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => readFileSync(`src/${file}`, 'utf8').match(/\bHANDRAISE(_[A-Z]+)+\b/g) ?? []);
  return [...new Set(names)].filter((name) => !PRIVATE_VARIABLES.test(name)).toSorted();
}

const metricLines = (stats) => toPrometheus(stats).match(/(?<=^# TYPE ).*/gm);

test('the public surface is as surface.txt lists it', async () => {
  const { hr, app } = await openApi();
  const surface = [
    ...entryPoints.map((entryPoint) => section(entryPoint.name, exportLines(entryPoint))),
    section(
      'Top-level states',
      builtInKinds.map(({ machine: { id, states } }) => entry(id, Object.keys(states))).toSorted(),
    ),
    section('Commands', commandLines(createProgram())),
    section(
      'Exit codes',
      Object.entries(EXIT).map(([name, code]) => `${code} ${name}`),
    ),
    section('MCP tools', (await toolLines(hr)).toSorted()),
    // Those under /view are the dashboard's own.
    section(
      'HTTP routes',
      routesOf(app)
        .map(String)
        .filter((route) => !route.includes('/api/view'))
        .toSorted(),
    ),
    section('Metrics', metricLines(await hr.stats())),
    section('Config keys', configLines()),
    section('Environment variables', variableLines()),
  ];
  await expect(surface.join('\n')).toMatchFileSnapshot('surface.txt');
});

test.for(entryPoints)('$name has a value for each that it declares, and no other', ({ types, code }) => {
  const declared = exportsOf(types).flatMap(({ name, isTypeOnly }) => (isTypeOnly ? [] : name));
  expect(new Set(valuesOf(code))).toEqual(new Set(declared));
});

test("the declarations are whole, and draw in neither the engine's types nor zod's", () => {
  const { loaded, missing } = closureOf(entryPoints.map(({ types }) => types));
  expect(missing).toEqual([]);
  expect(loaded).toContain(resolve('dist/types/runtime/handraise.d.ts'));
  // Mark whatever leads there as internal.
  expect(loaded.filter((name) => /^zod\b|engine\/(engine|store|actor-kind)\.d\.ts$/.test(name))).toEqual([]);
});
