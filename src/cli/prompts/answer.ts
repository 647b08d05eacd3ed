import type {
  AnswerOptions,
  ApproveOptions,
  Handraise,
  Prompt,
  PromptReceipt,
  SettleOptions,
} from '../../index.js';
import { userName } from '../../internal.js';
import { excerpt, prefixText, summaryOf } from '../../text/describe.js';

/** What a human says to a prompt, from a command or from the inbox. */
export type Answer =
  | ({ verb: 'approve' } & Pick<ApproveOptions, 'input' | 'remember' | 'anyInput' | 'reason'>)
  | { verb: 'deny'; reason?: string }
  | { verb: 'reply'; text: string }
  | ({ verb: 'settle' } & Pick<SettleOptions, 'as' | 'run'>);

export interface AnswerResult {
  receipt: PromptReceipt;
  /** The store has this answer, from now or from earlier. */
  isRecorded: boolean;
  /** The receipt, in words. */
  message: string;
}

export async function sendAnswer(
  hr: Handraise,
  id: string,
  answer: Answer,
  from: AnswerOptions,
): Promise<AnswerResult> {
  const voter = await voterOf(hr, id, answer, from.by);
  const receipt = await send(hr, id, answer, { ...from, ...voter });
  const prompt = await hr.prompts.get(id);
  return {
    receipt,
    isRecorded: ['recorded', 'counted', 'duplicate'].includes(receipt.status),
    message: prompt ? describeReceipt(receipt, answer, prompt, voter) : `There is no prompt ${id}.`,
  };
}

type Voter = Pick<AnswerOptions, 'by' | 'groups'>;

/** With their groups, if they are one of the store's people. */
async function voterOf(hr: Handraise, id: string, answer: Answer, by: string | undefined): Promise<Voter> {
  const person = await hr.people.get(by ?? userName(process.env));
  if (!person || person.agent) return { by };
  // Whoever names nobody is the host, who may answer for any tenant. An edit may come to need approvers.
  const isEdit = answer.verb === 'approve' && answer.input !== undefined;
  const isHost = by === undefined && !isEdit && !(await hr.prompts.get(id))?.approvers;
  return { by: person.name, groups: isHost ? undefined : person.groups };
}

function send(
  { prompts }: Handraise,
  id: string,
  answer: Answer,
  from: AnswerOptions,
): Promise<PromptReceipt> {
  switch (answer.verb) {
    case 'approve': {
      const { input, remember, anyInput, reason = from.reason } = answer;
      return prompts.approve(id, { ...from, input, remember, anyInput, reason });
    }
    case 'deny':
      return prompts.deny(id, { ...from, reason: answer.reason ?? from.reason });
    case 'reply':
      return prompts.reply(id, answer.text, from);
    case 'settle':
      return prompts.settle(id, { ...from, as: answer.as, run: answer.run });
  }
}

function describeReceipt(
  { status, reason }: PromptReceipt,
  answer: Answer,
  prompt: Prompt,
  voter: Voter,
): string {
  const { id, state, by } = prompt;
  switch (status) {
    case 'recorded':
      return `${confirmationOf(answer, prompt)}: ${excerpt(summaryOf(prompt), 200)}`;
    case 'counted':
      return `Counted a vote on ${id}. ${reason ?? ''}`;
    case 'forbidden':
      return `Not counted: ${reason ?? ''}${voter.groups ? '' : ' Say who you are with --by NAME, as in "handraise people list".'}`;
    case 'duplicate':
      return reason ? `${id} is unchanged. ${reason}` : `${id} already has this answer. Nothing has changed.`;
    case 'conflict':
      return reason
        ? `${reason} The state of ${id} is ${state}.`
        : `Too late: ${id} has another answer${by ? `, from ${by}` : ''}. Its state is ${state}.`;
    case 'expired':
      return `Too late: ${id} has expired. Its asker must ask again.`;
    case 'cancelled':
      return `Too late: ${id} was cancelled. ${prompt.reason ?? ''}`;
    case 'denied':
      return `Not approved: ${id} is now denied. ${reason ?? ''}`;
    case 'stale':
      return `Too late: ${id} is unchanged. ${reason ?? ''}`;
    case 'running':
      return `${id} cannot be settled yet. ${reason ?? ''}`;
    case 'invalid':
    case 'notFound':
      return `${id} is unchanged. ${reason ?? ''}`;
  }
}

function confirmationOf(answer: Answer, { id, offer, decisions, keyed }: Prompt): string {
  switch (answer.verb) {
    case 'approve': {
      if (!answer.remember) return `Approved ${id}`;
      if (answer.remember === 'project' && offer) return `Approved ${id}, and granted ${prefixText(offer)}`;
      const scope = answer.remember === 'session' ? 'its session' : 'every session';
      return `Approved ${id}, and granted ${answer.anyInput ? 'any input' : 'this input'} to ${scope}`;
    }
    case 'deny':
      return decisions.some(({ type, counted }) => type === 'approve' && !counted)
        ? `Took back the approval of ${id}`
        : `Denied ${id}`;
    case 'reply':
      return `Answered ${id}`;
    case 'settle':
      if (answer.as === 'done') return `Settled ${id} as done`;
      return `Allowed ${id} another try, ${keyed ? 'when its asker repeats it' : 'but it has no key, so no asker can come back for it'}`;
  }
}
