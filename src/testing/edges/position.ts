import type { AnyEventObject, AnyMachineSnapshot } from 'xstate';
import type { Duration } from '../../base/duration.js';
import type { Timer } from './observe.js';

export type Stimulus = AnyEventObject | { wait: Duration };

export const isEvent = (stimulus: Stimulus): stimulus is AnyEventObject => 'type' in stimulus;

/** A place on a path. Each has one past, so together they form a tree. */
export interface Position {
  input: unknown;
  snapshot: AnyMachineSnapshot;
  timers: readonly Timer[];
  now: number;
  past: readonly Stimulus[];
  /** Absent at a start. */
  previous?: Position;
  /** The edges that the step to here took, in order, and what the chart emitted on the way. */
  edges: string[];
  emitted: AnyEventObject[];
  /** Set if that step's event was turned down by every guard. It is no edge, but is worth a try. */
  refusal?: string;
  firedTimer: boolean;
}

export interface Failure {
  /** The step at which something threw. */
  at: Position;
  error: unknown;
}

/** From its start to here, both included. */
export function pathTo(end: Position): Position[] {
  const path = [];
  for (let at: Position | undefined = end; at; at = at.previous) path.push(at);
  return path.reverse();
}
