import { cpus } from 'node:os';
import { actors } from './suites/actors.js';
import { approvals } from './suites/approvals.js';
import { board } from './suites/board.js';
import { children } from './suites/children.js';
import { conch } from './suites/conch.js';
import { consumers } from './suites/consumers.js';
import { dashboard } from './suites/dashboard.js';
import { hook } from './suites/hook.js';
import { hosts } from './suites/hosts.js';
import { idle } from './suites/idle.js';
import { memory } from './suites/memory.js';
import { people } from './suites/people.js';
import { plans } from './suites/plans.js';
import { postgres } from './suites/postgres.js';
import { resume } from './suites/resume.js';
import { scale } from './suites/scale.js';
import { start } from './suites/start.js';
import { stats } from './suites/stats.js';
import { waiters } from './suites/waiters.js';

const suites = new Map(
  Object.entries({
    actors,
    approvals,
    children,
    conch,
    consumers,
    board,
    dashboard,
    hook,
    hosts,
    idle,
    memory,
    people,
    plans,
    postgres,
    resume,
    scale,
    start,
    stats,
    waiters,
  }),
);
const named = process.argv.slice(2);

const chosen = (named.length > 0 ? named : [...suites.keys()]).map((name) => {
  const suite = suites.get(name);
  if (suite) return suite;
  console.error(`There is no suite "${name}". Choose from: ${[...suites.keys()].join(', ')}.`);
  return process.exit(2);
});

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Each suite takes up to a few minutes.`,
);
for (const suite of chosen) await suite();
