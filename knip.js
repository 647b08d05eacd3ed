import { existsSync } from 'node:fs';

const isAppInstalled = existsSync(new URL('examples/support-app/node_modules/next', import.meta.url));

/** @type {import('knip').KnipConfig} */
export default {
  workspaces: {
    '.': {
      // Started by path or only type-checked, so no import leads to them.
      entry: [
        'bench/workloads/*',
        'scripts/check-docs/given/*.ts',
        'src/cli/agents/{agent-hook,agent-runtime}.ts',
        'src/dashboard/page/main.tsx',
        'test/actors/with-xstate.config.ts',
        'test/agents/{*.test.ts,vitest.config.ts,mcp-server.js}',
        'test/controls/vitest.config.ts',
        'test/fixtures/make.ts',
        'test/programs/*.ts',
        'test/simulation/{ambient,ambient-timers,worker}.ts',
        'test/support-app/{*.test.ts,vitest.config.ts,build.ts}',
        'test/types/**/*.ts',
      ],
      // A package of its own, which is installed only for the benchmark.
      ignore: ['bench/peers/**'],
    },
    // Next.js needs it, which knip can see only once the app is installed.
    'examples/support-app': { ignoreDependencies: isAppInstalled ? [] : ['react-dom'] },
  },
  // From util-linux, OpenSSL, Prometheus and the support app.
  ignoreBinaries: ['flock', 'script', 'openssl', 'promtool', 'next'],
};
