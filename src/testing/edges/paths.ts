import { inspect } from 'node:util';
import type { ChartModel } from './chart-model.js';
import { pathTo, type Failure, type Position } from './position.js';

/** How many states are searched for more to cover, before a path ends. A new start is cheaper than a long detour. */
const LOOK_AHEAD = 12;
/** Each replay starts a new system. */
const MOST_REPLAYS = 200;

export interface Plan {
  /** The end of each path. Together they take every edge that was reached. */
  ends: Position[];
  /** The end of the shortest path to each of those edges. */
  nearest: Map<string, Position>;
  /** The search stopped at its limit, so what it missed may lie further on. */
  wasCutShort: boolean;
}

/** Finds few paths that take every edge: each goes straight to a far one, and then picks up what lies near. */
export function planPaths(model: ChartModel, starts: readonly Position[], mostStates: number): Plan {
  const nearest = new Map<string, Position>();
  const unreached = new Set(model.edges);
  const wasCutShort = search(model, starts, mostStates, (position) => {
    // Every event is still tried in the state that has the last edge, since its guard may have to refuse one.
    if (unreached.size === 0 && !hasSiblingIn(nearest, position)) return true;
    for (const goal of goalsOf(position)) {
      if (!nearest.has(goal)) nearest.set(goal, position);
      unreached.delete(goal);
    }
    return false;
  });

  const left = new Set(nearest.keys());
  const ends: Position[] = [];
  for (const [goal, farthest] of [...nearest].reverse()) {
    if (left.has(goal)) ends.push(extend(model, farthest, left));
  }
  const unvisited = starts.filter((start) => !ends.some((end) => pathTo(end)[0] === start));
  return { ends: [...ends, ...unvisited], nearest, wasCutShort };
}

const goalsOf = ({ edges, refusal }: Position) => (refusal === undefined ? edges : [refusal]);

const hasSiblingIn = (nearest: Plan['nearest'], { previous }: Position) =>
  [...nearest.values()].some((other) => other.previous === previous);

function extend(model: ChartModel, from: Position, left: Set<string>): Position {
  const isNew = (position: Position) => goalsOf(position).some((goal) => left.has(goal));
  const stays = ({ snapshot, previous }: Position) => previous?.snapshot.matches(snapshot.value) === true;
  for (let end = from; ;) {
    for (const goal of pathTo(end).flatMap(goalsOf)) left.delete(goal);
    // A step that stays in this state goes first, since there may be no way back to it.
    let further = model.next(end).find((position) => isNew(position) && stays(position));
    if (!further) search(model, [end], LOOK_AHEAD, (position) => isNew(position) && !!(further = position));
    if (!further) return end;
    end = further;
  }
}

/** Breadth first, until `isDone`. Returns whether it met the limit first. */
function search(
  model: ChartModel,
  starts: readonly Position[],
  mostStates: number,
  isDone: (position: Position) => boolean,
): boolean {
  if (starts.some(isDone)) return false;
  // Two inputs can lead to one snapshot, and still start different systems.
  const queue = starts.map((position) => ({ position, seen: new Set([model.keyOf(position)]) }));
  for (const [index, { position: from, seen }] of queue.entries()) {
    if (index === mostStates) return true;
    for (const position of model.next(from)) {
      if (isDone(position)) return false;
      const key = model.keyOf(position);
      if (!seen.has(key)) queue.push({ position, seen: seen.add(key) });
    }
  }
  return false;
}

interface ShrinkOptions {
  model: ChartModel;
  /** The end of the shortest path to each edge. */
  nearest: ReadonlyMap<string, Position>;
  replay(end: Position): Promise<Failure | undefined>;
}

/** Replays ever shorter paths, and gives the last that failed. Unless the replays run out, none is shorter. */
export async function shrink(first: Failure, options: ShrinkOptions): Promise<Failure> {
  let replays = 0;
  async function shorterThan({ at }: Failure) {
    for (const end of candidates(at, options)) {
      if (end.past.length >= at.past.length) continue;
      if (++replays > MOST_REPLAYS) break;
      const failure = await options.replay(end);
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
function* candidates(failed: Position, { model, nearest }: ShrinkOptions): Generator<Position> {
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
