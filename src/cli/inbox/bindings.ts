import type { Prompt } from '../../index.js';
import { canBeTriedAgain } from '../../text/another-try.js';
import { prefixText } from '../../text/describe.js';
import { canBeApprovedByUnblock } from '../../text/missed-call.js';
import type { TaskAction } from '../board/actions.js';
import type { Answer } from '../prompts/answer.js';
import { choicesOf, shownCommit, type Cursor, type Item, type Mode, type TaskItem } from './state.js';

/** A key that acts on the item. One table serves the keyboard and the legend, so they cannot disagree. */
export type Binding = { key: string; label?: string } & (
  | { answer: Answer }
  | { act: TaskAction }
  | { mode: Mode }
);

const DIGIT_CHOICES_MAX = 9;

const DENIALS: Binding[] = [
  { key: 'n', label: 'deny', answer: { verb: 'deny' } },
  { key: 'N', label: 'deny with a reason', mode: { name: 'typing', verb: 'deny', text: '' } },
];

const TAKE_BACK: Binding = { key: 'n', label: 'take the approval back', answer: { verb: 'deny' } };

/** With the run that was shown, so that the chart refuses to settle any other. */
function settlements(prompt: Prompt): Binding[] {
  const { run } = prompt;
  const done: Binding = { key: 'd', label: 'it is done', answer: { verb: 'settle', as: 'done', run } };
  return canBeTriedAgain(prompt)
    ? [done, { key: 't', label: 'allow another try', answer: { verb: 'settle', as: 'retry', run } }]
    : [done];
}

const remember = (scope: 'session' | 'always', anyInput: boolean): Answer => ({
  verb: 'approve',
  remember: scope,
  anyInput,
});

const GRANTS: Binding[] = [
  { key: 's', label: 'this input, this session', answer: remember('session', false) },
  { key: 'a', label: 'this input, always', answer: remember('always', false) },
  { key: 'S', label: 'any input, this session', answer: remember('session', true) },
  { key: 'A', label: 'any input, always', answer: remember('always', true) },
];

const offered = ({ offer }: Prompt): Binding[] =>
  offer ? [{ key: 'p', label: prefixText(offer), answer: { verb: 'approve', remember: 'project' } }] : [];

const REQUEST_CHANGES: Binding = {
  key: 'c',
  label: 'request changes',
  mode: { name: 'typing', verb: 'requestChanges', text: '' },
};

/** With the commit that was shown, so that the chart accepts no other. */
const reviews = (item: TaskItem): Binding[] => [
  { key: 'y', label: 'accept', act: { verb: 'accept', commit: shownCommit(item) } },
  REQUEST_CHANGES,
];

const UNBLOCKS: Binding[] = [
  { key: 'u', label: 'unblock', act: { verb: 'unblock' } },
  { key: 'U', label: 'unblock with a note', mode: { name: 'typing', verb: 'unblock', text: '' } },
];

export function bindingsOf({ item, mode }: Cursor): Binding[] {
  if (mode.name === 'typing') return [];
  if (mode.name === 'remembering') return [...(item.kind === 'task' ? [] : offered(item)), ...GRANTS];
  if (item.kind === 'task') return item.state === 'review' ? reviews(item) : unblocks(item);
  if (item.state === 'unknown') return settlements(item);
  if (item.notRun) return [TAKE_BACK];
  return [...(item.kind === 'question' ? replies(item) : approvals(item)), ...DENIALS];
}

/** To say no is safe without having read everything. */
export function isRefusal(binding: Binding): boolean {
  return DENIALS.includes(binding) || binding === TAKE_BACK || binding === REQUEST_CHANGES;
}

function unblocks({ missed }: TaskItem): Binding[] {
  return canBeApprovedByUnblock(missed)
    ? [{ key: 'y', label: 'approve once and unblock', act: { verb: 'unblock', approve: true } }, ...UNBLOCKS]
    : UNBLOCKS;
}

function approvals({ tool, rememberable, approvers }: Prompt): Binding[] {
  const approve: Binding = { key: 'y', label: 'approve', answer: { verb: 'approve' } };
  if (approvers)
    return [
      approve,
      { key: 'Y', label: 'approve with a reason', mode: { name: 'typing', verb: 'approve', text: '' } },
    ];
  return tool === undefined || rememberable === false
    ? [approve]
    : [approve, { key: 'm', label: 'remember', mode: { name: 'remembering' } }];
}

function replies(prompt: Prompt): Binding[] {
  if (wantsText(prompt)) return [];
  return choicesOf(prompt).map((text, index) => ({
    key: String(index + 1),
    answer: { verb: 'reply', text },
  }));
}

/** Whether its reply is typed, which takes no key to begin. With ten choices or more, the 1 of 12 would answer. */
export function wantsText(item: Item): boolean {
  return item.kind === 'question' && (item.choices?.length ?? Infinity) > DIGIT_CHOICES_MAX;
}
