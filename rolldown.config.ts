import { resolve } from 'node:path';
import { defineConfig, type BuildOptions } from 'rolldown';
import { licences } from './scripts/licences.js';
import { pageFiles } from './scripts/page-files.js';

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
};

/** Loaded at most starts, and never seen by the user's code. */
const PRIVATE_PACKAGES = ['@xstate/store', 'parse-duration', 'picomatch', 'yaml', 'zod'];
/** A program shares xstate and rxjs with the library. Nothing shares the command line's process. */
const COMMAND_LINE_PACKAGES = [...PRIVATE_PACKAGES, 'commander', 'rxjs', 'string-width', 'xstate'];

const output = { dir: 'dist', chunkFileNames: 'chunks/[name]-[hash].js', comments: { jsdoc: false } };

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
      alias: { yaml: resolve('node_modules/yaml/browser/index.js') },
    },
    plugins: [licences()],
  };
}

// Each takes all that its modules import. Left alone, the bundler cuts them into dozens of files.
const programChunk = { name: 'program', test: /src[\\/]cli[\\/](program|failure|hang-up)\.ts$/ };
export const runtimeChunk = { name: 'runtime', test: /src[\\/](open|index)\.ts$/ };

export const library = {
  ...bundling(PRIVATE_PACKAGES),
  input: ENTRY_POINTS,
  output: { ...output, cleanDir: true },
};

export const commandLine = {
  ...bundling(COMMAND_LINE_PACKAGES),
  input: { bin: 'src/cli/bin.ts' },
  output: { ...output, codeSplitting: { groups: [programChunk, runtimeChunk] } },
};

export const dashboardPage = {
  input: { page: 'src/dashboard/page/main.tsx' },
  platform: 'browser',
  tsconfig: 'src/dashboard/page/tsconfig.json',
  plugins: [licences(), pageFiles('src/dashboard/page')],
  output: { dir: 'dist/dashboard', minify: true },
} satisfies BuildOptions;

// Built in this order, and the first empties dist/.
export default defineConfig([library, commandLine, dashboardPage]);
