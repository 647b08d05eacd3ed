import { toError } from '../../../base/error.js';
import { limits } from '../../../base/limits.js';
import { backOffMs } from '../../../machines/back-off.js';
import { statesTagged, type StoredActor, isOfKind } from '../../engine/actor-kind.js';
import type { ActorName } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { promptKind } from '../../prompts/prompt-kind.js';
import type { SessionContext } from '../../prompts/session-context.js';
import { askWhetherToRetry, sessionOfStuck, shortened } from '../../prompts/stuck-question.js';
import { amend, readSaved, rootOf, type Message, type SavedActor } from '../steps/saved-actor.js';
import { isSameSender } from './messages.js';

// A message or a timer whose step throws is put off, and tried again for as long as it takes. After a few tries
// a question in the inbox says so.

/** During a deploy, a process with the mended machine may well take the next try. */
const TRIES_BEFORE_ASKING = 3;

const UNDECIDED = statesTagged(promptKind.machine, 'undecided');

/** Puts the message off, with all that its sender has sent since. `actor.timers` must not have it. */
export async function putOff(
  tx: Transaction,
  actor: SavedActor,
  message: Message,
  error: unknown,
  sessionNamed: (name: string) => SessionContext,
): Promise<void> {
  const { kind, id, state } = actor.row;
  const said = toError(error).message;
  const reason = shortened(said);
  const failures = (message.failures ?? 0) + 1;
  // A try is ahead of a wall clock that has gone back. The next must follow it, or `Cascade.send` would try for ever.
  const dueAt = Math.max(tx.at, tx.now) + backOffMs(failures);
  const session = sessionNamed(sessionOfStuck('actors', rootOf(actor).kind));
  const title = shortened(`${kind} ${id} is stuck${state && ` in "${state}",`} on "${message.event.type}"`);
  const stuck = {
    kind,
    id,
    state,
    event: message.event.type,
    error: said.slice(0, limits.textBytes),
  };
  const ask = async (known: string | undefined) =>
    known && (await tx.get(promptKind, known))?.snapshot.hasTag('undecided')
      ? known
      : askWhetherToRetry(tx, session, `${title}: ${reason}`, stuck);
  const prompt = failures < TRIES_BEFORE_ASKING ? undefined : await ask(message.prompt);

  const timers = moved({ sentAt: message.dueAt, ...message, failures, prompt }, actor.timers, dueAt);
  amend(tx, actor, { timers }, { event: 'handraise.retry', detail: { waiting: message.event.type, reason } });
  const warning = new Error(`${title}, and will try again. Its data is untouched. ${stuck.error}`, {
    cause: error,
  });
  tx.afterCommit(() => session.engine.warn(warning));
}

/** The timers with that message at a new time, and its sender's later ones right behind it. */
function moved(message: Message, others: readonly Message[], dueAt: number): Message[] {
  const behind = others.filter((other) => isSameSender(message, other));
  const rest = others.filter((other) => !isSameSender(message, other));
  const sent = [message, ...behind].map((one) => Object.assign({}, one, { dueAt }));
  return [...rest, ...sent].toSorted((one, other) => one.dueAt - other.dueAt);
}

/** Carries out the human's answer. With any other end of the question, the tries go on, and the next asks again. */
export async function answerStuck(watcher: ActorName, prompt: StoredActor, tx: Transaction): Promise<void> {
  const decision = isOfKind(prompt, promptKind) ? prompt.snapshot.context.decision : undefined;
  if (decision?.type === 'reply')
    await release(tx, watcher, prompt.id, decision.text === 'drop', decision.by);
}

async function release(
  tx: Transaction,
  name: ActorName,
  prompt: string,
  isDropped: boolean,
  by?: string,
): Promise<void> {
  const row = await tx.row(name);
  const actor = row && readSaved(row);
  const message = actor?.timers.find((one) => one.prompt === prompt);
  if (!actor || !message) return;
  const others = actor.timers.filter((one) => one !== message);
  const timers = moved(message, others, tx.at).filter((one) => !isDropped || one.prompt !== prompt);
  // A delay that is dropped is over, and must not be taken for one that the machine has gained.
  const saved =
    isDropped && message.id
      ? { ...actor.saved, spent: [...(actor.saved.spent ?? []), message.id] }
      : undefined;
  const event = isDropped ? 'handraise.drop' : 'handraise.release';
  amend(tx, actor, { saved, timers }, { event, by, detail: { waiting: message.event.type } });
  tx.fireSoon(name);
}

/** Tries at once whatever is stuck under that machine, since this process may have the mend. */
export async function retryStuck(tx: Transaction, prompts: readonly StoredActor[]): Promise<void> {
  for (const { id, watchers = [] } of prompts)
    for (const watcher of watchers) await release(tx, watcher, id, false);
}

export const stuckFilter = (rootKind: string) => ({
  session: sessionOfStuck('actors', rootKind),
  states: UNDECIDED,
});

/** Withdraws the questions about those of the messages that are gone: handled at last, cancelled or stopped. */
export async function withdrawQuestions(
  tx: Transaction,
  before: readonly Message[],
  after: readonly Message[],
): Promise<void> {
  for (const { prompt: id } of before) {
    const prompt =
      id !== undefined && !after.some((one) => one.prompt === id) && (await tx.get(promptKind, id));
    if (prompt) await tx.send(prompt, { type: 'cancel', reason: 'The actor is stuck no longer.' });
  }
}
