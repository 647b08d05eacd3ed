import { statePath } from '../../engine/actor-codec.js';
import { keyOf } from '../../engine/actor-kind.js';
import type { ActorName, ActorRow } from '../../engine/store.js';
import { isSame, type Transaction } from '../../engine/transaction.js';
import { takesErrorOf } from '../charts/states.js';
import { senderOfNews } from '../steps/machine-step.js';
import type { Outcome } from '../steps/outcome.js';
import {
  encodeSaved,
  readSaved,
  sessionOf,
  timerFields,
  type Change,
  type Message,
  type Place,
} from '../steps/saved-actor.js';
import type { Plan, Planner } from './planning.js';
import { updateRegistry } from './stopping.js';
import { withdrawQuestions } from './stuck.js';

/** How long a finished child's actions have to throw before its parent is told that it is done. */
const ENDING_MS = 1000;

export interface StoredStep {
  row: ActorRow;
  outcome: Outcome;
  /** It is done as of this step. */
  hasEnded: boolean;
  /** Its parent has yet to hear that it is done: see `Cascade.afterActions`. */
  holdsEnding: boolean;
}

/** Writes the actor's row and its entry in the journal. `dueAt` is when the step should have happened, if it is late. */
export async function storeStep(
  planner: Planner,
  { outcome, at, registered, isUpgrade }: Plan,
  before: ActorRow | undefined,
  change: Change,
  dueAt: number,
): Promise<StoredStep> {
  const tx = planner.tx.asAt(at);
  const { actor, saved, effects } = outcome;
  const { place } = saved;
  const hasEnded =
    saved.status === 'done' && !(isUpgrade && before && readSaved(before).saved.status !== 'active');
  const holdsEnding =
    hasEnded && outcome.actions.length > 0 && (await isErrorTakenAbove(planner, place, actor));
  const stopped = effects.flatMap((effect) => (effect.type === 'stop' ? effect.child.id : []));
  const timers = holdsEnding
    ? [{ id: 'ending', dueAt: tx.now + ENDING_MS, event: { type: 'handraise.finish' } }]
    : withoutVoid(outcome.timers, stopped, isUpgrade ? at : dueAt, tx.now);

  const row = write(tx, before, outcome, timers, isUpgrade ? { event: 'migrate' } : change);
  if (before?.timers.includes('"prompt":')) await withdrawQuestions(tx, readSaved(before).timers, timers);
  if (place && (stopped.length > 0 || hasEnded || Object.keys(registered).length > 0))
    await updateRegistry(tx, place.root, hasEnded ? [actor.id] : stopped, registered);

  return { row, outcome, hasEnded, holdsEnding };
}

/**
 * Drops the news of stopped children, and what they sent after the stop was due. A message whose time has yet to
 * come was sent before the wall clock went back, and stays.
 */
function withoutVoid(timers: Message[], stopped: string[], dueAt: number, now: number): Message[] {
  const isVoid = ({ from, news, sentAt = 0 }: Message) =>
    from && stopped.includes(from.id) && (news || (dueAt < sentAt && sentAt <= now));
  return timers.filter((timer) => !isVoid(timer));
}

function write(
  tx: Transaction,
  before: ActorRow | undefined,
  { actor, chart, snapshot, saved, actions, effects }: Outcome,
  timers: Message[],
  change: Change,
): ActorRow {
  const root = saved.place?.root;
  const encoded = encodeSaved(saved);
  const fields = {
    kind: actor.kind,
    id: actor.id,
    version: chart.version,
    snapshot: encoded.snapshot,
    ...timerFields(timers, tx.now),
    state: statePath(snapshot),
    // By this key, whoever deletes a tree finds even those of its actors that no parent lists any more.
    key: root ? keyOf(root) : null,
    session: null,
    group: null,
    rank: null,
    lane: null,
  };
  const { event, by = null, detail, payloads } = change;
  const isWorthNoting = !before || !isSame(before, fields) || actions.length + effects.length > 0 || payloads;
  if (!isWorthNoting) return before;
  return encoded.remember(
    tx.write(
      before,
      fields,
      { event, by, session: sessionOf(root ?? actor), detail: JSON.stringify(detail ?? {}) },
      payloads,
    ),
  );
}

/** Whether the actor's failure would reach an `onError`: its parent's, or one further up. */
export async function isErrorTakenAbove(
  planner: Planner,
  place: Place | undefined,
  { id }: ActorName,
): Promise<boolean> {
  const row = place && (await planner.tx.row(place.parent));
  const chart = row && planner.chartOf(row.kind);
  if (!row || !chart) return false;
  const { saved } = readSaved(row);
  const child = senderOfNews({ from: { kind: '', id } }, saved);
  return (
    !!child &&
    (takesErrorOf(chart.machine, row.state, child.name) || isErrorTakenAbove(planner, saved.place, row))
  );
}
