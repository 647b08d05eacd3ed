import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { spread } from './report.js';

const REPEATS = 3;

/** What one trial measured, by name. */
export type Figures = Record<string, number>;

/**
 * Runs a workload in a process and a folder of its own, so that no system warms or burdens another.
 * The workload gets the folder as its first argument, and prints its figures as JSON.
 */
export async function trial(workload: string, ...args: (string | number)[]): Promise<Figures> {
  const folder = await mkdtemp(join(tmpdir(), 'handraise-bench-'));
  const script = fileURLToPath(new URL(`${workload}.ts`, import.meta.url));
  try {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--expose-gc', '--import', 'tsx', script, folder, ...args.map(String)],
      { env: { ...process.env, LANGSMITH_TRACING: 'false', LANGCHAIN_TRACING_V2: 'false' } },
    );
    return JSON.parse(stdout);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function figure(figures: Figures, name: string): number {
  const value = figures[name];
  if (value === undefined) throw new Error(`The trial did not measure "${name}".`);
  return value;
}

export const rate = async (...args: Parameters<typeof trial>): Promise<number> =>
  figure(await trial(...args), 'perSecond');

/** Ours, the peer's, and their ratio. They take turns, so that a slow minute on the machine falls on both. */
export async function takeTurns(ours: () => Promise<number>, peer: () => Promise<number>): Promise<string[]> {
  const runs: { ours: number; peer: number }[] = [];
  while (runs.length < REPEATS) runs.push({ peer: await peer(), ours: await ours() });
  return [
    spread(runs.map((run) => run.ours)),
    spread(runs.map((run) => run.peer)),
    spread(
      runs.map((run) => run.ours / run.peer),
      '×',
    ),
  ];
}
