import { lock } from 'proper-lockfile';
import { contend } from '../workloads/contender.js';

const [folder, retryMs] = process.argv.slice(2);

// It raises any lower `stale` or `update` to these. A waiter learns of a release only by trying again.
const options = {
  stale: 2000,
  update: 1000,
  realpath: false,
  retries: { forever: true, factor: 1, minTimeout: Number(retryMs), maxTimeout: Number(retryMs) },
};

await contend((name) => lock(`${folder}/${name}`, options));
