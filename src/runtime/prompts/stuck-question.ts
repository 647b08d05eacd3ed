import { hasCode } from '../../base/error.js';
import { limits } from '../../base/limits.js';
import type { ActorName } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import { raiseWithin } from './raise.js';
import { prepareRequest } from './request.js';
import type { SessionContext } from './session-context.js';

/** An actor, and the event on which users' code keeps throwing. */
export interface Stuck extends ActorName {
  state: string;
  event: string;
  error: string;
}

/** A character is at most four bytes, so two of these fit a title. */
export const shortened = (text: string): string => text.slice(0, limits.titleBytes / 8).toWellFormed();

/** The session of the questions about one machine or one consumer. */
export const sessionOfStuck = (sort: 'actors' | 'consumers', name: string): string =>
  `${sort}:${name}`.slice(0, limits.nameBytes / 4);

/**
 * Asks whether to retry or to drop, and has the stuck actor watch the question. Being a prompt, it reaches the
 * human in every way that the others do. Gives its id.
 */
export async function askWhetherToRetry(
  tx: Transaction,
  session: SessionContext,
  title: string,
  stuck: Stuck,
): Promise<string | undefined> {
  const request = { title, choices: ['retry', 'drop'], expiresIn: '365d', meta: { stuck } };
  const raise = async () => {
    const prepared = prepareRequest('question', session.name, request, session.config);
    const { prompt } = await raiseWithin(tx, session, prepared);
    return (await tx.setWatchers(prompt, [{ kind: stuck.kind, id: stuck.id }])).id;
  };
  // With thousands in the inbox already, one more would tell nobody anything.
  return tx.attempt(raise).catch((error: unknown) => {
    if (hasCode(error, 'limit_exceeded')) return undefined;
    throw error;
  });
}
