import { hadNobodyToAsk } from '../../machines/prompt/decisions.js';
import type { MissedPrompt } from '../../machines/task/protocol.js';
import { statesTagged, statesWithin } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Transaction } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { activeGrantStates, grantKind, oneUseOf } from '../prompts/grant-kind.js';
import { promptKind, type StoredPrompt } from '../prompts/prompt-kind.js';
import { readRequestedInput } from '../prompts/prompt-payloads.js';
import { isTaskSession, sessionOfTask, taskOfSession } from '../prompts/task-session.js';
import { attemptIsUnderWay, taskKind, type StoredTask } from './task-kind.js';

const OPEN = statesTagged(promptKind.machine, 'open');
const AWAITING = statesTagged(promptKind.machine, 'awaitsAnswer');
const MAYBE_MISSED = ['queued', 'pending', 'expired', 'cancelled', 'denied'].flatMap((state) =>
  statesWithin(promptKind.machine, state),
);
const NAMED_CHARACTERS = 500;

const callOf = ({ snapshot }: StoredPrompt) => JSON.stringify(oneUseOf(snapshot.context.request));

const wasDecided = ({ snapshot: { context } }: StoredPrompt) =>
  context.decision !== undefined && !hadNobodyToAsk(context);

const isCutShort = ({ snapshot }: StoredPrompt) =>
  snapshot.hasTag('undecided') || snapshot.matches('cancelled');

export async function belongsToTask(reader: ActorReader, session: string): Promise<boolean> {
  return isTaskSession(session) && (await reader.get(taskKind, taskOfSession(session))) !== undefined;
}

/** The first prompt of the task's attempt that nobody decided, then or when the same thing was asked again. */
export async function missedPrompt(reader: ActorReader, task: StoredTask): Promise<MissedPrompt | undefined> {
  const { claim } = task.snapshot.context;
  if (!claim || !attemptIsUnderWay(task)) return undefined;
  const ofAttempt = { session: sessionOfTask(task.id), createdAfter: claim.afterSeq };
  // A store tells cheaply that a state is empty, and nearly every attempt has none in these.
  if ((await reader.count(promptKind, { states: MAYBE_MISSED, ...ofAttempt })) === 0) return undefined;
  const prompts = await reader.find(promptKind, ofAttempt);

  // A handler withdraws a prompt on purpose. A command's is withdrawn as its asker is ended, as by a tool's timeout.
  const job = claim.job && (await reader.get(jobKind, claim.job.id));
  const isCommand = job?.snapshot.context.child !== undefined;
  const missed = new Map<string, StoredPrompt>();
  for (const prompt of prompts) {
    if (wasDecided(prompt)) missed.delete(callOf(prompt));
    else if (isCommand || !prompt.snapshot.matches('cancelled')) missed.set(callOf(prompt), prompt);
  }
  const undecided = [...missed.values()];
  const prompt = undecided.find((one) => !isCutShort(one)) ?? undecided[0];
  if (!prompt) return undefined;
  const { kind, title, tool } = prompt.snapshot.context.request;
  const words = [title, tool !== title && tool, await readRequestedInput(reader, prompt)]
    .filter(Boolean)
    .join(' ');
  return {
    id: prompt.id,
    isQuestion: kind === 'question',
    hadApprovers: prompt.snapshot.context.quorums && true,
    isCutShort: isCutShort(prompt) || undefined,
    about: words.length > NAMED_CHARACTERS ? `${words.slice(0, NAMED_CHARACTERS)}…` : words,
  };
}

/** The ids of the prompts on which the task's worker waits for a human. */
export async function awaitedPrompts(reader: ActorReader, task: StoredTask): Promise<string[]> {
  return (await reader.find(promptKind, { session: sessionOfTask(task.id), states: AWAITING })).map(
    ({ id }) => id,
  );
}

export async function cancelOpenPrompts(tx: Transaction, task: StoredTask): Promise<void> {
  for (const prompt of await tx.find(promptKind, { session: sessionOfTask(task.id), states: OPEN })) {
    await tx.sendTo(prompt, { type: 'cancel', reason: "Its task's attempt has ended." });
  }
}

/** Lets the task's next attempt make the call of that prompt once, without asking. */
export async function approveOnce(tx: Transaction, promptId: string, by: string): Promise<void> {
  const prompt = await tx.get(promptKind, promptId);
  if (!prompt) return;
  const input = oneUseOf(prompt.snapshot.context.request);
  await tx.create(
    grantKind,
    { id: prompt.id, input, payloads: { input: await readRequestedInput(tx, prompt) } },
    { type: 'grant', by },
  );
}

export async function revokeUnusedApprovals(tx: Transaction, task: StoredTask): Promise<void> {
  for (const grant of await tx.find(grantKind, {
    session: sessionOfTask(task.id),
    states: activeGrantStates,
  })) {
    if (grant.snapshot.context.covers.once) await tx.send(grant, { type: 'revoke', by: 'board' });
  }
}
