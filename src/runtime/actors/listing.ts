import { createMachine, type AnyStateMachine } from 'xstate';
import * as z from 'zod';
import { oneOrMany, parseArgument, textArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { isWithin } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { ActorRow } from '../engine/store.js';
import { readChart } from './charts/chart-kind.js';
import { nodesWithin } from './charts/states.js';
import { viewOfRow, type ActorSnapshot } from './snapshots.js';

export interface ActorFilter {
  /** A state's path, such as `paying` or `review.legal`, or a list of them. An actor in a state within one counts. */
  state?: string | readonly string[];
  /** A tag of any of its active states. */
  tag?: string;
  /** The `createdSeq` of the last actor of the page before. */
  after?: number;
  /** By default 1,000. */
  limit?: number;
}

const actorFilter = z.lazy(() =>
  z.strictObject({
    state: oneOrMany(z.array(textArgument)),
    tag: textArgument.optional(),
    after: z.int().nonnegative().optional(),
    limit: z.int().nonnegative().default(1000),
  }),
);

/** Parallel states can make very many combinations, and a query has a part for each. */
const STATES_AT_ONCE = 100;

/**
 * Oldest first. It asks the index which combinations of states occur, and then for the actors in those that match.
 * Without `machine`, it goes by the drawing that the store has.
 * @internal
 */
export async function listActors(
  engine: Engine,
  kind: string,
  machine: AnyStateMachine | undefined,
  filter: ActorFilter,
): Promise<ActorSnapshot[]> {
  const { state: paths, tag, after, limit } = parseArgument(actorFilter, filter, 'filter');
  const reader = await engine.read();
  const occurring = await engine.statesOf(kind);
  const config = machine ? undefined : await readChart(reader, kind);
  const nodes = nodesWithin((machine ?? createMachine(config ?? {})).root);
  const tagged = nodes
    .filter(({ tags }) => tag !== undefined && tags.includes(tag))
    .map(({ path }) => path.join('.'));
  const isKnown = (path: string) =>
    nodes.some((node) => node.path.join('.') === path) || occurring.some((one) => isWithin(one, path));
  const stranger = paths?.find((path) => !isKnown(path));
  if (stranger !== undefined) throw lacks(kind, `state "${stranger}"`);
  if (tag !== undefined && tagged.length === 0) throw lacks(kind, `tag "${tag}"`);

  const states = occurring.filter(
    (one) =>
      (paths ?? ['']).some((path) => isWithin(one, path)) &&
      (tag === undefined || tagged.some((path) => isWithin(one, path))),
  );
  const views: ActorSnapshot[] = [];
  for (let createdAfter = after; views.length < limit;) {
    const wanted = limit - views.length;
    let rows: ActorRow[] = [];
    for (let start = 0; start < states.length; start += STATES_AT_ONCE) {
      const found = await reader.rows({
        kind,
        states: states.slice(start, start + STATES_AT_ONCE),
        createdAfter,
        limit: wanted,
      });
      rows = [...rows, ...found].toSorted((one, other) => one.createdSeq - other.createdSeq).slice(0, wanted);
    }
    for (const row of rows) {
      try {
        views.push(viewOfRow(row, false));
      } catch (error) {
        reader.skipIfDamaged(error);
      }
    }
    if (rows.length < wanted) break;
    createdAfter = rows.at(-1)?.createdSeq;
  }
  return views;
}

const lacks = (kind: string, what: string) =>
  new HandraiseError('invalid_argument', `The machine "${kind}" has no ${what}.`);
