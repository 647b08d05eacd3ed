import type { Snapshot } from 'xstate';
import type { ActorName, ActorRow } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import type { Chart } from '../charts/charts.js';
import { shownAs } from '../charts/reducers.js';
import { isActivity } from '../invoked/activity-kind.js';
import { isBehind, revive, snapshotOf, takeMessage } from '../steps/machine-step.js';
import type { Outcome } from '../steps/outcome.js';
import type { Reference, Refs } from '../steps/references.js';
import {
  readSaved,
  rootOf,
  type Child,
  type Message,
  type Registry,
  type Saved,
  type SavedActor,
} from '../steps/saved-actor.js';
import { TreeStep } from '../steps/tree-step.js';
import { upgrade } from '../steps/upgrade.js';
import { checkReceiver } from './messages.js';
import { Relatives } from './relatives.js';

export interface Planner {
  tx: Transaction;
  refsOf(root: ActorName): Refs;
  chartOf(kind: string): Chart | undefined;
}

/** A step that is ready to be stored. */
export interface Plan {
  outcome: Outcome;
  at: number;
  /** The `systemId`s that it gives out. */
  registered: Registry;
  /** It brings the actor up to its machine, and the message has yet to be handled. */
  isUpgrade?: boolean;
}

export async function planStart(
  planner: Planner,
  root: Reference,
  chart: Chart,
  input: (refs: Refs) => unknown,
): Promise<Plan> {
  const { at } = planner.tx;
  const take = (step: TreeStep) => ({
    outcome: step.start(root, chart, input(step.refs)),
    at,
    registered: step.registered,
  });
  return checked(planner, await withRelatives(planner, root, undefined, at, take));
}

/** Nothing, if the actor is up to date. */
export function planUpgrade(planner: Planner, actor: SavedActor, chart: Chart): Promise<Plan | undefined> {
  return plan(planner, actor, chart, planner.tx.now, () => undefined);
}

/** `isStored` says that the message is the first of the actor's timers. */
export async function planMessage(
  planner: Planner,
  actor: SavedActor,
  chart: Chart,
  { message, at, isStored }: { message: Message; at: number; isStored: boolean },
): Promise<Plan | undefined> {
  const take: Take = (step, fresh, snapshot, relatives) =>
    takeMessage(step, {
      actor: isStored ? { ...fresh, timers: fresh.timers.slice(1) } : fresh,
      chart,
      snapshot,
      message,
      snapshotInNews: (child, sent) => snapshotInNews(planner, relatives, child, sent),
    });
  const late = await plan(planner, actor, chart, at, take);
  // Work cannot begin in the past. Otherwise a timeout that retries would run once for each that was missed.
  const { now } = planner.tx;
  const startsWork = late && late.at < now && late.outcome.effects.some(({ type }) => type === 'start');
  return startsWork ? plan(planner, readSaved(actor.row), chart, now, take) : late;
}

type Take = (
  step: TreeStep,
  actor: SavedActor,
  snapshot: Outcome['snapshot'],
  relatives: Relatives,
) => Outcome | undefined;

async function plan(
  planner: Planner,
  first: SavedActor,
  chart: Chart,
  at: number,
  take: Take,
): Promise<Plan | undefined> {
  const { row } = first;
  let unused: SavedActor | undefined = first;
  const planned = await withRelatives(planner, rootOf(first), row, at, (step, relatives) => {
    // A step changes what it is given, so each try has a copy of its own.
    const actor = unused ?? readSaved(row);
    unused = undefined;
    const snapshot = row.version === chart.version ? snapshotOf(actor, chart, step.refs) : undefined;
    if (snapshot && !isBehind(actor, snapshot)) {
      const outcome = take(step, actor, snapshot, relatives);
      return outcome && { outcome, at, registered: step.registered };
    }
    const present = new TreeStep(relatives, planner.tx.now);
    return {
      outcome: upgrade(present, readSaved(row), chart),
      at: present.at,
      registered: present.registered,
      isUpgrade: true,
    };
  });
  return planned && checked(planner, planned);
}

/** A step that looks at an actor whose row is not at hand is taken again, once that has been fetched. */
async function withRelatives<T>(
  planner: Planner,
  root: ActorName,
  row: ActorRow | undefined,
  at: number,
  take: (step: TreeStep, relatives: Relatives) => T,
): Promise<T> {
  const { tx } = planner;
  const relatives = new Relatives(root, planner.refsOf(root), {
    chartOf: (kind) => planner.chartOf(kind),
    now: () => tx.now,
  });
  for (let tries = 1; ; tries++) {
    try {
      const result = take(new TreeStep(relatives, at), relatives);
      if (relatives.missed.size === 0) return result;
    } catch (error) {
      if (relatives.missed.size === 0) throw error;
    }
    await Promise.all(Array.from(relatives.missed.values(), (name) => relatives.fetch(tx, name)));
    // One that looks at a second may well look at a thousand.
    if (tries === 2 && row) await relatives.fetchAround(tx, readSaved(row).saved);
    relatives.missed.clear();
  }
}

async function checked(planner: Planner, planned: Plan): Promise<Plan> {
  const known = new Set<string>();
  const check = async ({ actor, effects }: Outcome) => {
    known.add(actor.id);
    for (const effect of effects) if (effect.type === 'start') known.add(effect.birth.child.id);
    for (const effect of effects) {
      if (effect.type === 'start' && effect.birth.outcome) await check(effect.birth.outcome);
      else if (effect.type === 'send' && !known.has(effect.to.id)) await checkReceiver(planner.tx, effect.to);
    }
  };
  await check(planned.outcome);
  return planned;
}

function snapshotInNews(
  planner: Planner,
  relatives: Relatives,
  child: Child,
  sent: unknown,
): Snapshot<unknown> {
  if (isActivity(child)) return relatives.viewOfActivity('running', JSON.stringify(sent));
  const chart = planner.chartOf(child.kind);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `snapshotNews` was given this child's stored form
  const { version, saved } = sent as { version: number; saved: Saved };
  // One that was sent before a deploy may not fit the machine. The child as it is now does.
  return chart?.version === version
    ? shownAs(chart, revive(chart, saved, relatives.refs))
    : relatives.snapshotOf(child);
}
