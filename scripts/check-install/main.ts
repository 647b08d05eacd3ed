// Installs the package into an empty project, and uses it there. By default it takes a short cut past compiling
// better-sqlite3: see `installQuickly`. `--full tarball` and `--full git` take none, and with
// `--manager pnpm` they install by the pnpm on the PATH. Node is the one on the PATH too.
import { parseArgs } from 'node:util';
import { esbuildBundlesRun, pnpmInstallWorks, voicemodeLocks } from './app.js';
import { dashboardLoads, hookAllowsOnceApproved, mcpShakesHands, runsOnceApproved } from './commands.js';
import { coreStandsAlone, everyEntryPointLoads } from './entry-points.js';
import { installFully, installQuickly } from './install.js';
import { Project } from './project.js';

const { full, manager } = parseArgs({
  options: { full: { type: 'string' }, manager: { type: 'string', default: 'npm' } },
}).values;
if (full !== undefined && full !== 'tarball' && full !== 'git') {
  console.error(`--full takes tarball or git, not "${full}".`);
  process.exit(2);
}
if (manager !== 'npm' && !(manager === 'pnpm' && full)) {
  console.error('--manager takes npm, or pnpm together with --full.');
  process.exit(2);
}

const project = new Project();
const pnpmProject = new Project();
try {
  await check(`${manager} installs the package`, () =>
    full ? installFully(project, full, manager) : installQuickly(project),
  );
  // All end before the projects are removed, and each failure is shown.
  const results = await Promise.allSettled([
    check('`run` runs an approved command once', runsOnceApproved),
    check('`hook` allows an approved call', hookAllowsOnceApproved),
    check('`mcp` answers a client', mcpShakesHands),
    check('`serve` gives the page and its assets', dashboardLoads),
    check('the core imports and type-checks with no framework', coreStandsAlone),
    check('an app that esbuild has bundled runs', esbuildBundlesRun),
    full
      ? check('the addon for voicemode takes its lock', voicemodeLocks)
      : check('an app runs under pnpm, or is told what to install', () => pnpmInstallWorks(pnpmProject)),
  ]);
  const faults = results.flatMap((result): unknown[] =>
    result.status === 'rejected' ? [result.reason] : [],
  );
  if (faults.length > 0) throw new AggregateError(faults, 'The installed package does not work.');
  // Last, since it brings the frameworks in.
  await check('every entry point imports and type-checks', everyEntryPointLoads);
} finally {
  project.remove();
  pnpmProject.remove();
}

async function check(claim: string, prove: (project: Project) => Promise<void>): Promise<void> {
  const start = performance.now();
  try {
    await prove(project);
  } catch (cause) {
    throw new Error(`Failed: ${claim}.`, { cause });
  }
  console.log(`ok  ${claim} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
}
