// Installs the package into an empty project, and uses it there. By default it takes a short cut past compiling
// better-sqlite3: see `installQuickly`. `--full tarball` and `--full git` take none.
import { parseArgs } from 'node:util';
import { dashboardLoads, hookAllowsOnceApproved, mcpShakesHands, runsOnceApproved } from './commands.js';
import { coreStandsAlone, everyEntryPointLoads } from './entry-points.js';
import { installFully, installQuickly } from './install.js';
import { Project } from './project.js';

const { full } = parseArgs({ options: { full: { type: 'string' } } }).values;
if (full !== undefined && full !== 'tarball' && full !== 'git') {
  console.error(`--full takes tarball or git, not "${full}".`);
  process.exit(2);
}

const project = new Project();
try {
  await check('npm installs the package', () =>
    full ? installFully(project, full) : installQuickly(project),
  );
  await Promise.all([
    check('`run` runs an approved command once', runsOnceApproved),
    check('`hook` allows an approved call', hookAllowsOnceApproved),
    check('`mcp` answers a client', mcpShakesHands),
    check('`serve` gives the page and its assets', dashboardLoads),
    check('the core imports and type-checks with no framework', coreStandsAlone),
  ]);
  // Last, since it brings the frameworks in.
  await check('every entry point imports and type-checks', everyEntryPointLoads);
} finally {
  project.remove();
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
