import type { Handraise, Prompt, PromptReceipt, Task, TaskReceipt } from '../../index.js';
import type { ChatItem, PlatformName } from '../../internal.js';
import { canBeTriedAgain } from '../../text/another-try.js';
import { excerpt } from '../../text/describe.js';
import { canBeApprovedByUnblock } from '../../text/missed-call.js';
import { previewLine } from '../../text/preview.js';
import type { Button } from './platform.js';

/** Slack allows 25 buttons in a row, and a label of 75 characters. */
const MOST_CHOICE_BUTTONS = 20;
const LABEL_CHARACTERS = 60;

interface Answerer {
  hr: Handraise;
  by: string;
  groups: string[];
  via: PlatformName;
}

/** One way to answer an item in a chat. */
export interface Answer extends Omit<Button, 'data'> {
  name: string;
  /** Present if it takes words: how to ask for them, and what a reply then does. */
  text?: { request: string; hint: string };
  /** It lets something go ahead, and so is only for whoever has been shown all of the item. */
  needsWhole?: boolean;
  give(answerer: Answerer, text: string): Promise<PromptReceipt | TaskReceipt>;
}

/** A message's buttons are made from this, and a press is held against it, since a client can send any data. */
export function answersTo({ item, missed }: ChatItem, isWhole: boolean): Answer[] {
  const all = item.kind === 'task' ? taskAnswers(item, missed) : promptAnswers(item);
  return all.filter(({ needsWhole }) => isWhole || !needsWhole);
}

function promptAnswers(prompt: Prompt): Answer[] {
  const { id, kind, state, digest, run, choices, notRun } = prompt;
  if (state === 'unknown') {
    const settle = (name: 'done' | 'retry', label: string): Answer => ({
      name,
      label,
      needsWhole: true,
      give: ({ hr, ...who }) => hr.prompts.settle(id, { ...who, as: name, run }),
    });
    return [
      settle('done', 'It is done'),
      ...(canBeTriedAgain(prompt) ? [settle('retry', 'Allow another try')] : []),
    ];
  }

  const deny: Answer = {
    name: 'deny',
    label: 'Deny',
    look: 'danger',
    give: ({ hr, ...who }) => hr.prompts.deny(id, { ...who, digest }),
  };
  if (notRun) return [{ ...deny, label: 'Take the approval back' }];
  const denyWithReason: Answer = {
    name: 'reason',
    label: 'Deny with a reason',
    text: {
      request: 'Your reason, which the agent reads',
      hint: 'A reply to this message denies it, with your words as the reason.',
    },
    give: ({ hr, ...who }, reason) => hr.prompts.deny(id, { ...who, digest, reason }),
  };
  if (kind !== 'question') {
    const give: Answer['give'] = ({ hr, ...who }) => hr.prompts.approve(id, { ...who, digest });
    return [
      { name: 'approve', label: 'Approve', look: 'primary', needsWhole: true, give },
      deny,
      denyWithReason,
    ];
  }

  const reply: Answer['give'] = ({ hr, ...who }, text) => hr.prompts.reply(id, text, { ...who, digest });
  if (!choices || choices.length > MOST_CHOICE_BUTTONS) {
    const text = { request: 'Your answer', hint: 'A reply to this message is your answer.' };
    return [{ name: 'reply', label: 'Reply', look: 'primary', needsWhole: true, text, give: reply }, deny];
  }
  const picks = choices.map((choice, index): Answer => ({
    name: `pick${index + 1}`,
    label: `${index + 1}. ${excerpt(previewLine(choice), LABEL_CHARACTERS)}`,
    needsWhole: true,
    give: (answerer) => reply(answerer, choice),
  }));
  return [...picks, deny];
}

/** With the attempt that was shown, so that the chart refuses a decision on any other. */
function taskAnswers({ id, board, state, attempts, work }: Task, missed: Prompt | undefined): Answer[] {
  const attempt = attempts.at(-1)?.number ?? 0;
  if (state === 'review') {
    return [
      {
        name: 'accept',
        label: 'Accept',
        look: 'primary',
        needsWhole: true,
        give: ({ hr, by }) => hr.board(board).accept(id, { by, attempt, commit: work?.commit }),
      },
      {
        name: 'changes',
        label: 'Request changes',
        text: { request: 'What should change', hint: 'A reply to this message requests those changes.' },
        give: ({ hr, by }, feedback) => hr.board(board).requestChanges(id, { by, attempt, feedback }),
      },
    ];
  }
  const unblock: Answer = {
    name: 'unblock',
    label: 'Unblock',
    give: ({ hr, by }) => hr.board(board).unblock(id, { by, attempt }),
  };
  const withNote: Answer = {
    name: 'note',
    label: 'Unblock with a note',
    text: {
      request: 'A note for the next attempt',
      hint: 'A reply to this message unblocks it, with your words as a note.',
    },
    // A note answers the question that was missed.
    needsWhole: missed?.kind === 'question',
    give: ({ hr, by }, note) => hr.board(board).unblock(id, { by, attempt, note }),
  };
  if (!canBeApprovedByUnblock(missed)) return [unblock, withNote];
  const give: Answer['give'] = ({ hr, by }) => hr.board(board).unblock(id, { by, attempt, approve: true });
  return [
    { name: 'approve', label: 'Approve once and unblock', look: 'primary', needsWhole: true, give },
    unblock,
    withNote,
  ];
}
