import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { LongestFirst } from './test/support/longest-first.js';

const files = readdirSync('test', { recursive: true, encoding: 'utf8' })
  // The real coding agents and the support app have runs of their own: npm run test:agents, and test:app.
  .filter((path) => path.endsWith('.test.ts') && !/^(agents|support-app)\//.test(path))
  .map((path) => `test/${path}`);
/** A mock cannot replace a module that an earlier file loaded, and would stay for the later ones. */
const mocking = files.filter((path) => /\bvi\.(mock|doMock)\(/.test(readFileSync(path, 'utf8')));

const onPostgres = files.filter((path) => path.startsWith('test/postgres/'));

/** What would take `npm test` well past five minutes: `npm run test:slow`. */
const SLOW = [
  // Whole programs, many real processes and planted faults.
  /^test\/(examples|processes|controls)\//,
  /^test\/cli\/work-agent\./,
  // Real git repositories.
  /^test\/board\/(landing|workspaces)\./,
  // The largest sizes on PostgreSQL, and the long suites that also run on SQLite.
  /^test\/postgres\/(actors|fixtures|like-xstate|limits|models|page|refund|slow-link)\./,
  // The page in a browser, but for the inbox and its slips.
  /^test\/dashboard\/(actors|answering|board|chart-page|frame|history|mounted|people|reading|steering|tls|tour)\./,
];
const slow = files.filter((path) => SLOW.some((pattern) => pattern.test(path)));

const common = {
  // Only a hang gets this far: no test waits for time to pass.
  testTimeout: 60_000,
  expect: { poll: { timeout: 30_000 } },
  restoreMocks: true,
  unstubEnvs: true,
  unstubGlobals: true,
  // With this set, Node reads every certificate at each of the hundreds of starts. No test needs them.
  env: { NODE_EXTRA_CA_CERTS: '' },
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/build-programs.ts',
    // The default leaves a core idle, which on two cores is half the machine.
    maxWorkers: '100%',
    sequence: { sequencer: LongestFirst },
    projects: [
      // Files share a process, since loading the source again takes longer than most of them run.
      {
        test: {
          ...common,
          name: 'shared',
          include: files,
          exclude: [...mocking, ...onPostgres, ...slow],
          isolate: false,
        },
      },
      { test: { ...common, name: 'isolated', include: mocking } },
      {
        test: {
          ...common,
          name: 'postgres',
          include: onPostgres,
          exclude: slow,
          isolate: false,
          globalSetup: 'test/postgres/set-up.ts',
        },
      },
      {
        test: {
          ...common,
          name: 'slow',
          include: slow,
          isolate: false,
          globalSetup: 'test/postgres/set-up.ts',
        },
      },
    ],
  },
});
