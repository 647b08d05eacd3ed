import { HandraiseError, type PromptReceipt, type TaskReceipt } from '../../index.js';
import { Handraise, isStoreFault, PLATFORMS, toError, type Bots, type PlatformName } from '../../internal.js';
import { parseButtonData } from './button-data.js';
import { offerOf } from './cards.js';
import type { Press, Reaction } from './platform.js';

const ENDED = 'It is no longer waiting for an answer.';
const CHANGED = 'It has changed since that message. Answer the newer one.';

const WORDS: Partial<Record<(PromptReceipt | TaskReceipt)['status'], string>> = {
  recorded: 'Done.',
  counted: 'Your vote is counted.',
  duplicate: 'You have already answered.',
  stale: CHANGED,
};

const refused = (text: string): Reaction => ({ type: 'refused', text });

/** Turns a press into an answer, as the person whose account made it. Whether that counts is for the chart to say. */
export async function takePress(
  hr: Handraise,
  bots: Bots,
  via: PlatformName,
  press: Press,
): Promise<Reaction> {
  const [person] = await hr.people.list({ [via]: press.user });
  if (!person)
    return refused(`You are not listed, so you cannot answer. Your ${PLATFORMS[via]} id is ${press.user}.`);
  const channel = bots.config[via].channels.find(({ id }) => id === press.chat);
  if (!channel) return refused('This chat is not one of the channels in the config.');

  const button = parseButtonData(press.data);
  const found = button && (await bots.find(button, channel));
  if (!button || !found) return refused(ENDED);
  if (found.version !== button.version) return refused(CHANGED);
  const theirs = Handraise.promptsOf(hr, { by: person.name, groups: person.groups });
  // Where there are tenants, what has neither a tenant nor approvers is for no person.
  const isOffLimits =
    button.kind === 'task' ? !theirs.getsTheRest : (await theirs.standingOf(button.id))?.isOffLimits;
  if (isOffLimits) return refused('This is for somebody else to answer.');
  const answer = offerOf(found, channel).answers.find(({ name }) => name === button.answer);
  if (!answer) return refused('That cannot be done from here. Use the inbox.');
  const text = press.text?.trim() ?? '';
  if (answer.text && !text) return { type: 'needsText', text: answer.text.request };

  try {
    const receipt = await answer.give({ hr, by: person.name, groups: person.groups, via }, text);
    const reason = 'reason' in receipt ? receipt.reason : undefined;
    const isTaken = receipt.status === 'recorded' || receipt.status === 'counted';
    return { type: isTaken ? 'taken' : 'refused', text: WORDS[receipt.status] ?? reason ?? ENDED };
  } catch (error) {
    const isTheAnswersFault = error instanceof HandraiseError && !isStoreFault(error);
    if (!isTheAnswersFault) throw error;
    return refused(toError(error).message);
  }
}
