import type { ChartModel } from './chart-model.js';
import { pathTo, type Position } from './position.js';

/** How many states are searched for more to cover, before a path ends. A new start is cheaper than a long detour. */
const LOOK_AHEAD = 12;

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
    // What keeps to this state goes first, since there may be no way back.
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
