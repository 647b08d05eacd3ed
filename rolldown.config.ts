import { resolve } from 'node:path';
import { defineConfig, type BuildOptions, type CodeSplittingGroup } from 'rolldown';
import { licences } from './scripts/licences.js';
import { pageFiles } from './scripts/page-files.js';
import { rxjsByModule } from './scripts/rxjs-by-module.js';
import { bundled } from './src/adapters/bundled-packages.cjs';

/** One build for them all, so that they share one copy of the runtime. Each needs a line in `exports` too. */
const ENTRY_POINTS = {
  index: 'src/index.ts',
  machines: 'src/machines/index.ts',
  testing: 'src/testing/index.ts',
  'ai-sdk': 'src/integrations/ai-sdk/index.ts',
  'openai-agents': 'src/integrations/openai-agents/index.ts',
  langgraph: 'src/integrations/langgraph/index.ts',
  inspect: 'src/integrations/inspect/index.ts',
  claude: 'src/integrations/claude/index.ts',
  chat: 'src/integrations/chat/index.ts',
  server: 'src/server/index.ts',
  client: 'src/client/index.ts',
};

/** Loaded at most starts, and never seen by the user's code. */
const PRIVATE_PACKAGES = ['@xstate/store', 'diff', 'parse-duration', 'picomatch', 'yaml', 'zod'];
/** A program shares xstate and rxjs with the library. Nothing shares the command line's process. */
const COMMAND_LINE_PACKAGES = [
  ...PRIVATE_PACKAGES,
  'commander',
  'csv-stringify',
  'jsonc-parser',
  'rxjs',
  'smol-toml',
  'string-width',
  'uqr',
  'xstate',
];

const output = {
  dir: 'dist',
  chunkFileNames: 'chunks/[name]-[hash].js',
  comments: { jsdoc: false },
  // The code stays readable. One character past ASCII would double the size of a file's text in V8.
  minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
};

/** Takes these packages in, with what they import: Node spends most of a start on finding and reading files. */
function bundling(packages: string[]): BuildOptions {
  const isBundled = (id: string) => packages.some((name) => id === name || id.startsWith(`${name}/`));
  return {
    platform: 'node',
    external: (id, importer, isResolved) =>
      !isResolved && /^[^./]/.test(id) && !isBundled(id) && importer?.includes('node_modules') === false,
    // Their ES modules, from which unused code can be dropped.
    resolve: {
      conditionNames: ['module', 'import', 'default'],
      alias: {
        yaml: resolve('node_modules/yaml/browser/index.js'),
        'jsonc-parser': resolve('node_modules/jsonc-parser/lib/esm/main.js'),
        rxjs: resolve('node_modules/rxjs/dist/esm/index.js'),
      },
    },
    plugins: [licences()],
  };
}

// Left alone, the bundler cuts these two into dozens of files.
/** What every start loads. Following its imports would take in all that `internal.ts` names. */
const programChunk = {
  name: 'program',
  tags: ['$initial'],
  test: (id) => !id.endsWith('command-line.ts') && !id.endsWith('agent-runtime.ts'),
  includeDependenciesRecursively: false,
} satisfies CodeSplittingGroup;
/** Apart from the runtime, so that a browser can load the machines. */
const machinesChunk = { name: 'machines', test: /src[\\/]machines[\\/].*machine\.ts$/, priority: 1 };
export const runtimeChunk = { name: 'runtime', test: /src[\\/](open|index)\.ts$/ };

export const library = {
  // Only the index of rxjs is taken in, and that leaves nothing but imports.
  ...bundling([...PRIVATE_PACKAGES, 'rxjs']),
  plugins: [licences(), rxjsByModule(), pageFiles({ withCharts: false })],
  input: ENTRY_POINTS,
  output: { ...output, cleanDir: true, codeSplitting: { groups: [machinesChunk, runtimeChunk] } },
};

export const commandLine = {
  ...bundling(COMMAND_LINE_PACKAGES),
  plugins: [licences(), pageFiles({ withCharts: true })],
  preserveEntrySignatures: 'allow-extension' as const,
  input: { 'command-line': 'src/cli/command-line.ts', 'agent-runtime': 'src/cli/agents/agent-runtime.ts' },
  output: { ...output, codeSplitting: { groups: [programChunk, runtimeChunk] } },
};

/** Chooses between the command line and the hook, and shares no file with either. */
export const bin = {
  ...bundling([]),
  external: (id) => id === './command-line.js' || id.startsWith('node:'),
  treeshake: { moduleSideEffects: false },
  input: { bin: 'src/cli/bin.ts' },
  output,
} satisfies BuildOptions;

/** `handraise hook`, as `src/cli/hook/code-cache.ts` needs it: one CommonJS file of ASCII text, with no `import()`. */
export const hook = {
  ...bundling(COMMAND_LINE_PACKAGES),
  // Node takes 2 ms to resolve a `#` import, so that file is taken in, and the packages that it names are not.
  external: (id) => id.startsWith('node:') || id in bundled,
  treeshake: { moduleSideEffects: false, manualPureFunctions: ['z'] },
  input: { hook: 'src/cli/hook/hook-bundle.ts' },
  output: {
    ...output,
    format: 'cjs',
    entryFileNames: '[name].cjs',
    codeSplitting: false,
    comments: false,
    // It is read and digested at every start. Functions keep their names, for the stack of a crash.
    minify: { compress: false, mangle: { keepNames: true }, codegen: { asciiOnly: true } },
  },
} satisfies BuildOptions;

/** Runs before every call of a connected agent. One CommonJS file starts sooner than any module does. */
export const agentHook = {
  ...bundling(COMMAND_LINE_PACKAGES),
  external: (id) => id === './agent-runtime.js' || id.startsWith('node:'),
  // It then loads only the parts of Node that it uses.
  treeshake: { moduleSideEffects: false },
  input: { 'agent-hook': 'src/cli/agents/agent-hook.ts' },
  output: {
    ...output,
    format: 'cjs',
    entryFileNames: '[name].cjs',
    chunkFileNames: 'chunks/[name]-[hash].cjs',
  },
} satisfies BuildOptions;

/** opencode loads these into its own process: one at the desk, and one as a worker. */
const opencodePlugin = {
  ...bundling([]),
  treeshake: agentHook.treeshake,
  input: [
    'src/integrations/coding-agents/opencode-plugin.ts',
    'src/integrations/drivers/opencode-worker-plugin.ts',
  ],
  output,
} satisfies BuildOptions;

// Built in this order, and the first empties dist/.
export default defineConfig([library, commandLine, bin, hook, agentHook, opencodePlugin]);
