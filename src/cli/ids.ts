import type { Handraise, Prompt } from '../index.js';
import { excerpt, summaryOf } from '../text/describe.js';
import { Refusal } from './exit.js';
import { parseText } from './parsers.js';

export const MOST_CANDIDATES = 8;

export const WAITING_STATES = ['queued', 'pending', 'notRun', 'unknown'] as const;

export const ID_HELP = 'its id, or any start of it that is unique';

export const parseId = (text: string): string => parseText(text).trim().toLowerCase();

/** The only match, if there is any. It never picks among several. */
export function onlyMatch<T>(prefix: string, matches: T[], describe: (match: T) => string): T | undefined {
  if (matches.length <= 1) return matches[0];
  throw new Refusal(
    `More than one id starts with "${prefix}". Type more of it:`,
    listCandidates(matches, describe),
  );
}

/** Finished prompts count too: a short id must not come to mean another prompt when its own has ended. */
export async function findPrompt(
  hr: Handraise,
  idPrefix: string,
  session?: string,
): Promise<Prompt | undefined> {
  return onlyMatch(
    idPrefix,
    await hr.prompts.list({ idPrefix, session, limit: MOST_CANDIDATES + 1 }),
    describePrompt,
  );
}

export async function noSuchPrompt(hr: Handraise, idPrefix: string, session?: string): Promise<Refusal> {
  const waiting = await hr.prompts.list({ state: WAITING_STATES, session, limit: MOST_CANDIDATES + 1 });
  const whose = session === undefined ? '' : ` of session "${session}"`;
  const instead = waiting.length > 0 ? 'These are waiting:' : 'Nothing is waiting: check --home and --store.';
  return new Refusal(
    `No prompt${whose} has an id that starts with "${idPrefix}". ${instead}`,
    listCandidates(waiting, describePrompt),
  );
}

function describePrompt(prompt: Prompt): string {
  return `${prompt.id}  ${prompt.state}  ${excerpt(summaryOf(prompt), 50)}`;
}

function listCandidates<T>(candidates: T[], describe: (candidate: T) => string): string[] {
  const named = candidates.slice(0, MOST_CANDIDATES).map(describe);
  return candidates.length > MOST_CANDIDATES ? [...named, 'and more'] : named;
}
