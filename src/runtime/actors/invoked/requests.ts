import * as z from 'zod';
import { nameArgument, parseArgument } from '../../../base/arguments.js';
import { HandraiseError, isStoreFault, toError } from '../../../base/error.js';
import type { ActivityWork, Followed } from '../../../machines/activity/protocol.js';
import { addTaskWithin } from '../../board/dependencies.js';
import { taskKind, type StoredTask } from '../../board/task-kind.js';
import { prepareTask, taskRequest } from '../../board/task-request.js';
import { summaryOf } from '../../board/task-view.js';
import { isOfKind, keyOf, statesTagged, type StoredActor } from '../../engine/actor-kind.js';
import type { ActorName } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { promptKind, type StoredPrompt } from '../../prompts/prompt-kind.js';
import { joinWithin, raiseWithin } from '../../prompts/raise.js';
import { prepareRequest, type PreparedRequest } from '../../prompts/request.js';
import type { SessionContext } from '../../prompts/session-context.js';
import { traceAsk, traceOutcome } from '../../prompts/spans.js';
import { storedOutcome } from '../../prompts/stored-outcome.js';
import { pack, packError } from '../steps/packing.js';
import { nameOf, sessionOf } from '../steps/saved-actor.js';
import { activityKind, groupOfWork, type ActivityData, type StoredActivity } from './activity-kind.js';
import type { RequestLogic, TaskOutcome } from './request-logic.js';

// An invoked prompt or task is an activity that follows that actor, as one of its watchers.

const LEFT = statesTagged(activityKind.machine, 'left');
const STATE_LEFT = 'The state that asked for it was left.';
/** Long enough for missed timers to catch up. */
const UNHEARD_MS = 60_000;

const promptInput = z.lazy(() =>
  z.looseObject({
    session: nameArgument.optional(),
    key: z.unknown().optional(),
    wait: z.never('has no meaning here, since no process waits. Use `after`.').optional(),
  }),
);
const taskInput = z.looseObject({ board: nameArgument.default('default') });

/** The session that a request asks in: the one that it names, or that its logic came with, or else the tree's. */
export type Sessions = (name: string | undefined, request: RequestLogic, root: ActorName) => SessionContext;

/** Makes the activity's prompt or task, and has the activity follow it. If that is refused, the activity fails. */
export async function openRequest(
  tx: Transaction,
  activity: StoredActivity,
  request: RequestLogic,
  sessions: Sessions,
): Promise<void> {
  const { input } = (await tx.json<ActivityData>(activity, 'data')) ?? {};
  let made: { actor: StoredActor; as: Followed['as'] };
  try {
    made = await tx.attempt<typeof made>(() =>
      request.type === 'task' ? addTask(tx, activity, input) : raise(tx, activity, request, input, sessions),
    );
  } catch (error) {
    if (!(error instanceof HandraiseError) || isStoreFault(error)) throw error;
    const data = JSON.stringify(packError(error));
    await tx.sendTo(activity, { type: 'refuse', reason: toError(error).message }, { data });
    return;
  }
  const { actor, as } = made;
  await tx.sendTo(activity, { type: 'follow', follows: { ...nameOf(actor.row), as } });
  if (phaseOf(actor) !== 'finished')
    await tx.setWatchers(actor, [...(actor.watchers ?? []), nameOf(activity.row)]);
  await observe(activity.row, actor, tx);
}

async function addTask(tx: Transaction, { snapshot }: StoredActivity, input: unknown) {
  const { board, ...request } = parseArgument(taskInput, input, 'input');
  const task = prepareTask(board, parseArgument(taskRequest, request, 'input'));
  const { journalHead } = tx;
  const actor = await addTaskWithin(tx, task, { by: sessionOf(snapshot.context.work.root) });
  return { actor, as: actor.row.createdSeq > journalHead ? 'own' : 'joined' } as const;
}

async function raise(
  tx: Transaction,
  activity: StoredActivity,
  request: RequestLogic,
  input: unknown,
  sessions: Sessions,
) {
  const { work } = activity.snapshot.context;
  const { session: name, key, ...rest } = parseArgument(promptInput, input, 'input');
  const session = sessions(name, request, work.root);
  const kind = request.type === 'task' ? 'ask' : request.type;
  const prepared = prepareRequest(kind, session.name, { key: key ?? activity.id, ...rest }, session.config);
  const { stored } = prepared;
  // No process need be there when the answer comes, so an approval keeps for as long as the human had.
  if (!('lapsesIn' in rest) || rest.lapsesIn === undefined)
    stored.lapsesInMs = Math.max(stored.lapsesInMs, stored.expiresInMs);

  const earlier = kind === 'guard' && (await earlierCall(tx, work, prepared));
  if (earlier && earlier.as === 'joined')
    return { ...earlier, actor: await joinWithin(tx, session, prepared, earlier.actor) };
  if (earlier) return earlier;
  const { prompt, joined } = await traceAsk(prepared, (traced) => raiseWithin(tx, session, traced), tx);
  return { actor: prompt, as: joined ? 'joined' : 'own' } as const;
}

/**
 * The call of an earlier entry of the same state, if this one must take its outcome or wait for it. The very same call
 * counts from any state of the actor, since a retry may have a state of its own, and a migration may rename one.
 */
async function earlierCall(
  tx: Transaction,
  { root, path, parent }: ActivityWork,
  { stored }: PreparedRequest,
) {
  const place = JSON.stringify([keyOf(root), path]);
  for (const left of await tx.find(activityKind, { group: groupOfWork(false, root.kind), states: LEFT })) {
    const { work, follows } = left.snapshot.context;
    const isSameState = JSON.stringify([keyOf(work.root), work.path]) === place;
    const isSameActor = keyOf(work.parent) === keyOf(parent);
    const call = (isSameState || isSameActor) && follows && (await tx.get(promptKind, follows.id));
    if (!call) continue;
    const { tool, inputDigest } = call.snapshot.context.request;
    if (tool === stored.tool && inputDigest === stored.inputDigest) {
      await tx.send(left, { type: 'stop' });
      return { actor: await unwatch(tx, call, left.row), as: 'joined' } as const;
    }
    if (isSameState && phaseOf(call) === 'waiting') return { actor: call, as: 'earlier' } as const;
  }
  return undefined;
}

function phaseOf(actor: StoredActor): 'waiting' | 'claimable' | 'finished' {
  if (isOfKind(actor, taskKind)) return statusOf(actor) ? 'finished' : 'waiting';
  if (!isOfKind(actor, promptKind) || actor.snapshot.hasTag('finished')) return 'finished';
  return actor.snapshot.hasTag('claimable') ? 'claimable' : 'waiting';
}

function statusOf({ snapshot }: StoredTask): TaskOutcome['status'] | undefined {
  if (snapshot.hasTag('done')) return 'done';
  return snapshot.matches('cancelled') || snapshot.matches('archived') ? 'cancelled' : undefined;
}

/** Tells an activity what has become of the actor that it follows. */
export async function observe(watcher: ActorName, actor: StoredActor, tx: Transaction): Promise<void> {
  const activity = await tx.get(activityKind, watcher.id);
  const follows = activity?.snapshot.context.follows;
  if (!activity || follows?.id !== actor.id) return;
  const phase = phaseOf(actor);
  const output = phase === 'finished' && follows.as !== 'earlier' && (await outcomeOf(tx, actor, activity));
  if (output && isOfKind(actor, promptKind)) tx.afterCommit(() => traceOutcome(actor, tx.at));
  await tx.send(
    activity,
    { type: 'observe', phase },
    output ? { data: JSON.stringify(packOutput(output)) } : {},
  );
}

/** An outcome holds an input or a value that may be at the limit by itself. */
function packOutput(output: object): ActivityData {
  const { error, ...plain }: { error?: unknown } = output;
  return error === undefined ? { output } : pack({ output: { ...plain, error } }, '');
}

async function outcomeOf(
  tx: Transaction,
  actor: StoredActor,
  activity: StoredActivity,
): Promise<object | undefined> {
  const replayed = activity.snapshot.context.follows?.as === 'joined';
  const ownInput = async () =>
    promptInput.parse((await tx.json<ActivityData>(activity, 'data'))?.input).input;
  if (isOfKind(actor, promptKind)) return storedOutcome(tx, actor, { replayed, ownInput });
  return isOfKind(actor, taskKind)
    ? { status: statusOf(actor), id: actor.id, summary: summaryOf(actor) }
    : undefined;
}

/** Stops a request whose result its parent has not had, and withdraws what nobody else waits for. */
export async function leaveRequest(
  tx: Transaction,
  activity: StoredActivity,
  { kind, id, as }: Followed,
): Promise<void> {
  const isOwn = as === 'own';
  if (kind === taskKind.machine.id) {
    await tx.send(activity, { type: 'stop' });
    const task = await tx.get(taskKind, id);
    const by = sessionOf(activity.snapshot.context.work.root);
    const left = task && !statusOf(task) && (await unwatch(tx, task, activity.row));
    if (left && isOwn && !left.watchers) await tx.send(left, { type: 'cancel', by, text: STATE_LEFT });
    return;
  }
  const prompt = await tx.get(promptKind, id);
  const call = prompt && as !== 'earlier' ? fateOfCall(prompt) : undefined;
  await tx.send(activity, { type: 'stop', call, keepMs: tx.now - tx.at + UNHEARD_MS });
  if (!prompt || call) return;
  const left = phaseOf(prompt) === 'finished' ? prompt : await unwatch(tx, prompt, activity.row);
  // An approval that came after the deadline was never acted on, and the store must not say that it was.
  if (phaseOf(left) === 'finished') {
    if (isOwn && left.watchers?.length === 1) await tx.send(left, { type: 'decline', reason: STATE_LEFT });
  } else if (as !== 'earlier' && !left.watchers) await tx.send(left, { type: 'cancel', reason: STATE_LEFT });
}

/** Nothing, unless a guarded function has been called. */
function fateOfCall({ snapshot }: StoredPrompt): 'underWay' | 'ended' | undefined {
  if (snapshot.matches('succeeded') || snapshot.matches('failed')) return 'ended';
  const mayHaveRun = snapshot.matches('running') || snapshot.matches('unknown') || snapshot.hasTag('retry');
  return mayHaveRun ? 'underWay' : undefined;
}

function unwatch<Actor extends StoredActor>(
  tx: Transaction,
  actor: Actor,
  watcher: ActorName,
): Promise<Actor>;
function unwatch(tx: Transaction, actor: StoredActor, watcher: ActorName): Promise<StoredActor> {
  return tx.setWatchers(
    actor,
    (actor.watchers ?? []).filter(({ id }) => id !== watcher.id),
  );
}
