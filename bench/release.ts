import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cp, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { spread } from './report.js';
import { inTurns, ratio } from './trial.js';

/** The commit that today's build is measured beside, since the ratios to peers drift from day to day. */
const RELEASE = process.env.BENCH_RELEASE ?? 'd6ee546';

/** One trial may be a third off, and these are the figures that the README gives. */
const TURNS = 5;

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const run = promisify(execFile);
const builds = new Map<string, Promise<string>>();

/** The folder of that commit's build. It has this checkout's packages and workloads, so only handraise differs. */
export function buildOf(revision = RELEASE): Promise<string> {
  const build = builds.get(revision) ?? checkOutAndBuild(revision);
  builds.set(revision, build);
  return build;
}

/** The workload as `trial` takes it, importing that commit's build. */
export const workloadAt = async (workload: string, revision = RELEASE): Promise<string> =>
  pathToFileURL(join(await buildOf(revision), 'bench', workload)).href;

export const RELEASE_COLUMNS = [`At ${RELEASE}`, 'To that'];

/** Our rate, each peer's, and the ratio of ours to the highest of theirs. Then the `RELEASE_COLUMNS`. */
export async function besidePeers(
  measure: (workload: string) => Promise<number>,
  workload: string,
  ...peerWorkloads: string[]
): Promise<string[]> {
  const workloads = [workload, await workloadAt(workload), ...peerWorkloads];
  const [ours = [], released = [], ...peers] = await inTurns(
    workloads.map((one) => () => measure(one)),
    TURNS,
  );
  const best = ours.map((_, turn) => Math.max(...peers.map((peer) => peer[turn] ?? NaN)));
  const rates = [ours, ...peers].map((values) => spread(values));
  return [...rates, ratio(ours, best), spread(released), ratio(ours, released)];
}

async function checkOutAndBuild(revision: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'handraise-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  await run('git', ['archive', '--output', join(folder, 'source.tar'), revision], { cwd: ROOT });
  await run('tar', ['-xf', 'source.tar'], { cwd: folder });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  await cp(join(ROOT, 'bench/workloads'), join(folder, 'bench/workloads'), { recursive: true });
  await run(join(ROOT, 'node_modules/.bin/rolldown'), ['-c'], { cwd: folder });
  return folder;
}
