import { hasCode, toError } from '../../../base/error.js';
import { limits } from '../../../base/limits.js';
import { statesTagged, type StoredActor, isOfKind } from '../../engine/actor-kind.js';
import type { ActorName } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { promptKind } from '../../prompts/prompt-kind.js';
import { raiseWithin } from '../../prompts/raise.js';
import { prepareRequest } from '../../prompts/request.js';
import type { SessionContext } from '../../prompts/session-context.js';
import { amend, nameOf, readSaved, rootOf, type Message, type SavedActor } from '../steps/saved-actor.js';
import { isSameSender } from './messages.js';

// A message or a timer whose step throws is put off, and tried again for as long as it takes. After a few tries
// a question in the inbox says so. Being a prompt, it reaches the human in every way that the others do.

const FIRST_BACK_OFF_MS = 1000;
const LONGEST_BACK_OFF_MS = 60 * 60_000;
/** During a deploy, a process with the mended machine may well take the next try. */
const TRIES_BEFORE_ASKING = 3;

const UNDECIDED = statesTagged(promptKind.machine, 'undecided');

/** The session of the questions about one machine's stuck actors. */
const sessionOfStuck = (rootKind: string): string => `actors:${rootKind}`.slice(0, limits.nameBytes / 4);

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
  const reason = said.slice(0, limits.titleBytes / 8);
  const failures = (message.failures ?? 0) + 1;
  const dueAt = tx.now + Math.min(FIRST_BACK_OFF_MS * 2 ** (failures - 1), LONGEST_BACK_OFF_MS);
  const session = sessionNamed(sessionOfStuck(rootOf(actor).kind));
  const title = `${kind} ${id} is stuck${state && ` in "${state}",`} on "${message.event.type}"`.slice(
    0,
    limits.titleBytes / 8,
  );
  const stuck = {
    kind,
    id,
    state,
    event: message.event.type,
    error: said.slice(0, limits.textBytes),
  };
  const prompt =
    failures < TRIES_BEFORE_ASKING
      ? undefined
      : await ask(tx, session, message, `${title}: ${reason}`, stuck);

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

async function ask(
  tx: Transaction,
  session: SessionContext,
  { prompt: known }: Message,
  title: string,
  stuck: ActorName,
) {
  if (known && (await tx.get(promptKind, known))?.snapshot.hasTag('undecided')) return known;
  const request = { title, choices: ['retry', 'drop'], expiresIn: '365d', meta: { stuck } };
  const raise = async () => {
    const { prompt } = await raiseWithin(
      tx,
      session,
      prepareRequest('question', session.name, request, session.config),
    );
    return (await tx.setWatchers(prompt, [nameOf(stuck)])).id;
  };
  // With thousands in the inbox already, one more would tell nobody anything.
  return tx.attempt(raise).catch((error: unknown) => {
    if (hasCode(error, 'limit_exceeded')) return undefined;
    throw error;
  });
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

export const stuckFilter = (rootKind: string) => ({ session: sessionOfStuck(rootKind), states: UNDECIDED });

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
