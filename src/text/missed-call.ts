import type { Prompt } from '../index.js';

/**
 * Whether to offer an unblock that approves what a task missed. Only a call that is there to be shown, and has no
 * approvers, can be approved. A question wants an answer, in a note.
 */
export const canBeApprovedByUnblock = (missed: Prompt | undefined): boolean =>
  missed !== undefined && missed.kind !== 'question' && !missed.approvers;
