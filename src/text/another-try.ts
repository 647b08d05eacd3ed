import type { Prompt } from '../index.js';

type Unknown = Pick<Prompt, 'keyed' | 'editable' | 'requestedInput'>;

const isEditBarred = ({ editable, requestedInput }: Unknown) =>
  editable === false && requestedInput !== undefined;

/** Whether anything could run a call of unknown outcome again, if a human allowed it. */
export const canBeTriedAgain = (prompt: Unknown): boolean => prompt.keyed && !isEditBarred(prompt);

/** What would follow from another try, or why there can be none. */
export function anotherTryText(prompt: Unknown): string {
  if (canBeTriedAgain(prompt))
    return 'Another try does not start by itself. Its asker must run again, and repeat the call.';
  const why = prompt.keyed
    ? 'its input was edited, and its asker now allows no edits'
    : 'its asker gave no key, and so cannot come back for it';
  return `It cannot be tried again, since ${why}. If it did not take effect, settle it as done, and have it asked afresh.`;
}
