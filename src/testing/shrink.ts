import { inspect } from 'node:util';
import type { ChartModel } from './chart-model.js';
import { pathTo, type Failure, type Position } from './position.js';

/** Each replay starts a new system. */
const MOST_REPLAYS = 200;

interface Search {
  model: ChartModel;
  /** The end of the shortest path to each edge. */
  nearest: ReadonlyMap<string, Position>;
  replay(end: Position): Promise<Failure | undefined>;
}

/** Replays ever shorter paths, and gives the last that failed. Unless the replays run out, none is shorter. */
export async function shrink(first: Failure, search: Search): Promise<Failure> {
  let replays = 0;
  async function shorterThan({ at }: Failure) {
    for (const end of candidates(at, search)) {
      if (end.past.length >= at.past.length) continue;
      if (++replays > MOST_REPLAYS) break;
      const failure = await search.replay(end);
      if (failure) return failure;
    }
    return undefined;
  }
  for (let best = first; ;) {
    const shorter = await shorterThan(best);
    if (!shorter) return best;
    best = shorter;
  }
}

/** The likeliest first: the direct way to the same edges, then the same path with a stretch left out, then all. */
function* candidates(failed: Position, { model, nearest }: Search): Generator<Position> {
  yield* failed.edges.flatMap((edge) => nearest.get(edge) ?? []);
  const path = pathTo(failed);
  for (let length = failed.past.length - 1; length > 0; length = Math.floor(length / 2)) {
    for (const [index, from] of path.slice(0, -length - 1).entries()) {
      const end = follow(model, from, path.slice(index + length + 1));
      if (end) yield end;
    }
  }
  if (path[0] && failed.past.length > 1) yield* everyPath(model, path[0], failed.past.length - 1);
}

/** Takes the same steps from another place, if they are all on offer there. */
function follow(model: ChartModel, from: Position, steps: readonly Position[]): Position | undefined {
  const lastStep = ({ past }: Position) => inspect(past.at(-1), { depth: null });
  return steps.reduce<Position | undefined>(
    (at, step) => at && model.next(at).find((next) => lastStep(next) === lastStep(step)),
    from,
  );
}

function* everyPath(model: ChartModel, from: Position, length: number): Generator<Position> {
  const next = length > 0 ? model.next(from) : [];
  if (next.length === 0) yield from;
  for (const position of next) yield* everyPath(model, position, length - 1);
}
