import type {
  AnswerOptions,
  ApproveOptions,
  Handraise,
  Prompt,
  PromptReceipt,
  SettleOptions,
} from '../../index.js';
import { excerpt, prefixText, summaryOf } from '../../text/describe.js';

/** What a human says to a prompt, from a command or from the inbox. */
export type Answer =
  | ({ verb: 'approve' } & Pick<ApproveOptions, 'input' | 'remember' | 'anyInput'>)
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
  const receipt = await send(hr, id, answer, from);
  const prompt = await hr.prompts.get(id);
  return {
    receipt,
    isRecorded: receipt.status === 'recorded' || receipt.status === 'duplicate',
    message: prompt ? describeReceipt(receipt, answer, prompt) : `There is no prompt ${id}.`,
  };
}

function send(
  { prompts }: Handraise,
  id: string,
  answer: Answer,
  from: AnswerOptions,
): Promise<PromptReceipt> {
  switch (answer.verb) {
    case 'approve': {
      const { input, remember, anyInput } = answer;
      return prompts.approve(id, { ...from, input, remember, anyInput });
    }
    case 'deny':
      return prompts.deny(id, { ...from, reason: answer.reason });
    case 'reply':
      return prompts.reply(id, answer.text, from);
    case 'settle':
      return prompts.settle(id, { ...from, as: answer.as, run: answer.run });
  }
}

function describeReceipt({ status, reason }: PromptReceipt, answer: Answer, prompt: Prompt): string {
  const { id, state, by } = prompt;
  switch (status) {
    case 'recorded':
      return `${confirmationOf(answer, prompt)}: ${excerpt(summaryOf(prompt), 200)}`;
    case 'duplicate':
      return `${id} already has this answer. Nothing has changed.`;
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

function confirmationOf(answer: Answer, { id, offer }: Prompt): string {
  switch (answer.verb) {
    case 'approve': {
      if (!answer.remember) return `Approved ${id}`;
      if (answer.remember === 'project' && offer) return `Approved ${id}, and granted ${prefixText(offer)}`;
      const scope = answer.remember === 'session' ? 'its session' : 'every session';
      return `Approved ${id}, and granted ${answer.anyInput ? 'any input' : 'this input'} to ${scope}`;
    }
    case 'deny':
      return `Denied ${id}`;
    case 'reply':
      return `Answered ${id}`;
    case 'settle':
      return answer.as === 'done'
        ? `Settled ${id} as done`
        : `Allowed ${id} another try, when its asker repeats it`;
  }
}
