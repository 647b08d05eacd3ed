import type {
  AnswerOptions,
  ApproveOptions,
  DenyOptions,
  Handraise,
  Prompt,
  Receipt,
  SettleOptions,
} from '../index.js';
import { excerpt, summaryOf } from './text/describe.js';

/** What a human says to a prompt, from a command or from the inbox. */
export type Answer =
  | { verb: 'approve'; options: ApproveOptions }
  | { verb: 'deny'; options: DenyOptions }
  | { verb: 'reply'; text: string; options: AnswerOptions }
  | { verb: 'settle'; options: SettleOptions };

export interface AnswerResult {
  receipt: Receipt;
  /** The answer stands, whether or not it was the first to say so. */
  stands: boolean;
  /** The receipt, in words. */
  account: string;
}

export async function sendAnswer(hr: Handraise, id: string, answer: Answer): Promise<AnswerResult> {
  const receipt = await send(hr, id, answer);
  const prompt = await hr.prompts.get(id);
  return {
    receipt,
    stands: receipt.status === 'recorded' || receipt.status === 'duplicate',
    account: prompt ? accountOf(receipt, answer, prompt) : `There is no prompt ${id}.`,
  };
}

function send({ prompts }: Handraise, id: string, answer: Answer): Promise<Receipt> {
  switch (answer.verb) {
    case 'approve':
      return prompts.approve(id, answer.options);
    case 'deny':
      return prompts.deny(id, answer.options);
    case 'reply':
      return prompts.reply(id, answer.text, answer.options);
    case 'settle':
      return prompts.settle(id, answer.options);
  }
}

function accountOf({ status, reason }: Receipt, answer: Answer, prompt: Prompt): string {
  const { id, state, by } = prompt;
  switch (status) {
    case 'recorded':
      return `${deedOf(answer, id)}: ${excerpt(summaryOf(prompt), 200)}`;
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
    case 'running':
      return `${id} cannot be settled yet. ${reason ?? ''}`;
    case 'invalid':
    case 'notFound':
      return `${id} is unchanged. ${reason ?? ''}`;
  }
}

function deedOf({ verb, options }: Answer, id: string): string {
  switch (verb) {
    case 'approve': {
      if (!options.remember) return `Approved ${id}`;
      const scope = options.remember === 'session' ? 'its session' : 'every session';
      return `Approved ${id}, and granted ${options.anyInput ? 'any input' : 'this input'} to ${scope}`;
    }
    case 'deny':
      return `Denied ${id}`;
    case 'reply':
      return `Answered ${id}`;
    case 'settle':
      return options.as === 'done'
        ? `Settled ${id} as done`
        : `Allowed ${id} another try, when its asker repeats it`;
  }
}
