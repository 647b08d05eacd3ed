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

/** Without the variables by which a peer would reach another server, or report to one. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(PG|DATABASE_URL|DBOS|GRAPHILE|LANG(SMITH|CHAIN)|OTEL)/.test(name),
  ),
);

export async function withFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'handraise-bench-'));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * Runs a workload in a process of its own. It gets the folder as its first argument, and prints its figures
 * as JSON. One that is named with `.js` runs on plain Node, since tsx adds to a start's time and memory.
 */
export async function trialIn(
  folder: string,
  workload: string,
  ...args: (string | number)[]
): Promise<Figures> {
  const path = (file: string) => fileURLToPath(new URL(file, import.meta.url));
  const program = workload.endsWith('.js')
    ? [path(workload)]
    : ['--expose-gc', '--import', 'tsx', path(`${workload}.ts`)];
  const { stdout } = await promisify(execFile)(process.execPath, [...program, folder, ...args.map(String)], {
    env,
  });
  return JSON.parse(stdout);
}

/** In a folder of its own too, so that no system warms or burdens another. */
export const trial = (workload: string, ...args: (string | number)[]): Promise<Figures> =>
  withFolder((folder) => trialIn(folder, workload, ...args));

export function figure(figures: Figures, name: string): number {
  const value = figures[name];
  if (value === undefined) throw new Error(`The trial did not measure "${name}".`);
  return value;
}

export const each = (runs: Figures[], name: string): number[] => runs.map((figures) => figure(figures, name));

export const rate = async (...args: Parameters<typeof trial>): Promise<number> =>
  figure(await trial(...args), 'perSecond');

/**
 * The results of each trial. They take turns, so that a slow minute on the machine falls on all. Every other turn
 * goes backwards, so that none always follows the same one's writes.
 */
export async function inTurns<T>(trials: (() => Promise<T>)[], repeats = REPEATS): Promise<T[][]> {
  const results = trials.map((): T[] => []);
  for (let turn = 0; turn < repeats; turn++) {
    const order = [...trials.entries()];
    for (const [index, run] of turn % 2 === 0 ? order : order.toReversed()) results[index]?.push(await run());
  }
  return results;
}

/** The spread of the ratios, turn by turn. */
export const ratio = (values: number[], others: number[]): string =>
  spread(
    values.map((value, turn) => value / (others[turn] ?? NaN)),
    '×',
  );

/** A row of a table that sets one figure of two kinds of trial side by side. */
export const sideBySide =
  (runs: Figures[], others: Figures[]) =>
  (what: string, name: string, unit: string): string[] => {
    const [these, those] = [each(runs, name), each(others, name)];
    return [what, spread(these, unit), spread(those, unit), ratio(these, those)];
  };
