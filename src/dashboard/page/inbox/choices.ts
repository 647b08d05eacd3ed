import { visible } from '../../../base/visible.js';
import type { Prompt, Task } from '../../../index.js';
import { canBeTriedAgain } from '../../../text/another-try.js';
import { prefixText } from '../../../text/describe.js';
import { canBeApprovedByUnblock } from '../../../text/missed-call.js';
import type { ItemDetail } from '../../view/inbox-item.js';
import type { Action } from '../action.js';

/** A form that must be filled in before its act is sent. Its draft is kept under its `name`. */
export type Form =
  | { type: 'text'; name: string; label: string; submit: string; act: (text: string) => Action }
  | { type: 'edit'; name: string; input: unknown; warning?: string; act: (input: unknown) => Action }
  | { type: 'menu'; label: string; choices: Choice[] };

/** A button and its key. The keys are those of the terminal's inbox. */
export type Choice = {
  key?: string;
  label: string;
  look?: 'primary' | 'danger';
  isRefusal?: true;
  /** Its form is there from the start, in the place of a button. */
  isInline?: true;
} & ({ act: Action } | { form: Form });

const MOST_DIGIT_KEYS = 9;

const textForm = (name: string, label: string, submit: string, act: (text: string) => Action): Form => ({
  type: 'text',
  name,
  label,
  submit,
  act,
});

/** `mergeHref` is where a task is merged, for one who may do that. */
export function choicesOf({ item, missed, diff }: ItemDetail, mergeHref?: string): Choice[] {
  if (item.kind === 'task')
    return item.state === 'review' ? reviews(item, diff?.commit, mergeHref) : unblocks(item, missed);
  if (item.state === 'unknown') return settlements(item);
  if (item.notRun) return [takingBack(item)];
  return [...(item.kind === 'question' ? replies(item) : approvals(item)), ...denials(item)];
}

/** With the input that was shown, so that the chart counts the answer for no other. */
const answer = ({ id, digest }: Prompt, verb: string, confirmation: string, body?: object): Action => ({
  path: ['prompts', id, verb],
  body: { ...body, digest },
  confirmation,
});

/** With the attempt that was shown, so that the chart refuses a decision on any other. */
const decide = (
  { board, id, attempts }: Task,
  verb: string,
  confirmation: string,
  body?: object,
): Action => ({
  path: ['boards', board, 'tasks', id, verb],
  body: { ...body, attempt: attempts.at(-1)?.number ?? 0 },
  confirmation,
});

function approvals(prompt: Prompt): Choice[] {
  const { tool, input, editable, rememberable, offer, digest, approvers } = prompt;
  const act = (edit: unknown) => answer(prompt, 'approve', 'Approved your edit', { input: edit });
  const hasVotes = approvers?.some(({ votes }) => votes.length > 0);
  const warning = hasVotes ? 'An edit drops the votes so far, since they were for another input.' : undefined;
  const grant = (key: string, label: string, remember: string, anyInput: boolean): Choice => ({
    key,
    label,
    act: answer(
      prompt,
      'approve',
      `Approved, and remembered for ${label.replace(/^\w/, (first) => first.toLowerCase())}`,
      {
        remember,
        anyInput,
      },
    ),
  });
  const grants = [
    ...(offer ? [grant('p', prefixText(offer), 'project', false)] : []),
    grant('s', 'This input, this session', 'session', false),
    grant('a', 'This input, always', 'always', false),
    grant('S', 'Any input, this session', 'session', true),
    grant('A', 'Any input, always', 'always', true),
  ];
  const choices: Choice[] = [
    { key: 'y', label: 'Approve', look: 'primary', act: answer(prompt, 'approve', 'Approved') },
  ];
  if (approvers) {
    const vote = (reason: string) => answer(prompt, 'approve', 'Approved', { reason });
    const form = textForm('vote', 'Your reason, which the other approvers read', 'Approve', vote);
    choices.push({ key: 'Y', label: 'Approve with a reason', form });
  }
  if (input !== undefined && editable !== false)
    choices.push({
      key: 'e',
      label: 'Edit',
      form: { type: 'edit', name: `edit ${digest}`, input, warning, act },
    });
  if (tool !== undefined && rememberable !== false) {
    const label = `Approve, and let ${visible(tool)} run without asking for`;
    choices.push({ key: 'm', label: 'Remember', form: { type: 'menu', label, choices: grants } });
  }
  return choices;
}

function denials(prompt: Prompt): Choice[] {
  const act = (reason?: string) => answer(prompt, 'deny', 'Denied', { reason });
  const form = textForm('reason', 'Your reason, which the agent reads', 'Deny', act);
  return [
    { key: 'n', label: 'Deny', look: 'danger', isRefusal: true, act: act() },
    { key: 'N', label: 'Deny with a reason', isRefusal: true, form },
  ];
}

const takingBack = (prompt: Prompt): Choice => ({
  key: 'n',
  label: 'Take the approval back',
  look: 'danger',
  isRefusal: true,
  act: answer(prompt, 'deny', 'Took the approval back'),
});

function replies(prompt: Prompt): Choice[] {
  const act = (text: string) => answer(prompt, 'reply', 'Answered', { text });
  const { choices } = prompt;
  if (!choices)
    return [{ label: 'Reply', isInline: true, form: textForm('reply', 'Your reply', 'Send', act) }];
  // With ten or more, the 1 of 12 would answer.
  const hasKeys = choices.length <= MOST_DIGIT_KEYS;
  return choices.map((label, index) => ({
    key: hasKeys ? String(index + 1) : undefined,
    label,
    act: act(label),
  }));
}

/** With the run that was shown, so that the chart refuses to settle any other. */
function settlements(prompt: Prompt): Choice[] {
  const { run } = prompt;
  const done = answer(prompt, 'settle', 'Settled as done', { as: 'done', run });
  const retry = answer(prompt, 'settle', 'Allowed another try, when its asker runs again', {
    as: 'retry',
    run,
  });
  return [
    { key: 'd', label: 'It is done', act: done },
    ...(canBeTriedAgain(prompt) ? [{ key: 't', label: 'Allow another try', act: retry }] : []),
  ];
}

function reviews(task: Task, commit: string | undefined, mergeHref: string | undefined): Choice[] {
  const act = (feedback: string) => decide(task, 'request-changes', 'Requested changes', { feedback });
  const form = textForm('feedback', 'What should change', 'Request changes', act);
  const accept = decide(task, 'accept', 'Accepted', { commit });
  return [
    { key: 'y', label: 'Accept', look: 'primary', act: accept },
    ...(commit && mergeHref ? [{ label: 'Accept, then merge', act: { ...accept, leadsTo: mergeHref } }] : []),
    { key: 'c', label: 'Request changes', isRefusal: true, form },
  ];
}

function unblocks(task: Task, missed: Prompt | undefined): Choice[] {
  const act = (note?: string) => decide(task, 'unblock', 'Unblocked', { note });
  const form = textForm('note', 'A note for the next attempt', 'Unblock', act);
  const withNote = { key: 'U', label: 'Unblock with a note', form };
  if (!canBeApprovedByUnblock(missed))
    return [{ key: 'u', label: 'Unblock', look: 'primary', act: act() }, withNote];
  const approve = decide(task, 'unblock', 'Unblocked, with its call approved once', { approve: true });
  return [
    { key: 'y', label: 'Approve once and unblock', look: 'primary', act: approve },
    { key: 'u', label: 'Unblock', act: act() },
    withNote,
  ];
}
