import type { GuardOutcome, NoGoOutcome, Prompt } from '../index.js';

/** An outcome that has no value to show the model. */
type OutcomeWithoutValue =
  | NoGoOutcome
  | Exclude<GuardOutcome, NoGoOutcome | { status: 'succeeded'; valueKept?: undefined }>;

/** Deciders that are not people. */
const AUTOMATIC = new Set(['rule', 'grant', 'session', 'clock']);

/**
 * What a model reads in place of a tool's result. Frameworks report these as ordinary results, so the words
 * alone must say whether anything ran. None invites another try, which would only ask the human again.
 */
export function tellModel(outcome: OutcomeWithoutValue): string {
  switch (outcome.status) {
    case 'denied':
      return withReason(`${denier(outcome)} denied this call, so it did not run. Do not repeat it.`, outcome);
    case 'expired':
      return 'The time to approve and start this call ran out, so it did not run. Do not repeat it unless the user asks.';
    case 'cancelled':
      return withReason(
        'This call was cancelled, so it did not run. Do not repeat it unless the user asks.',
        outcome,
      );
    case 'pending':
      return `This call has not run to its end: it is waiting for a human, as prompt ${outcome.id}. Do not ask for it a second time.`;
    case 'unknown':
      return 'This call was started and then interrupted, so it may or may not have taken effect. Do not repeat it: a human has to check what happened.';
    case 'failed':
      return `This call ran and failed, perhaps after doing part of its work. Error: ${outcome.error.message}`;
    case 'succeeded':
      return 'This call has already run and succeeded, but its result was not kept. Do not repeat it.';
  }
}

/** Goes with the result of a call whose input a human changed, or the model would report what it asked for. */
export function tellModelOfEdit(editedInput: unknown, { hasRun = false } = {}): string {
  const ending = hasRun ? ' The call ran with the edit, so do not repeat it.' : '';
  return `A human edited this call's input before approving it.${ending} The approved input was: ${JSON.stringify(editedInput)}`;
}

/** What a model reads at once of a call that will run without it. */
export const DEFERRED =
  "This call has not run yet: it is waiting for a human's approval, and will run by itself if they give it. You will be " +
  'told how it ends. Do not repeat it, and do not say that it is done. Tell the user that it is waiting, and carry on.';

/** What it reads later. The call is many messages back by then, so this names it. */
export function tellModelOfDeferred(
  { tool, input, requestedInput = input }: Prompt,
  ending: string | undefined,
  result: string | undefined,
): string {
  const opening = `Your earlier call of ${tool} with ${JSON.stringify(requestedInput)} is no longer waiting.`;
  const success =
    result === undefined
      ? undefined
      : `It was approved and has run, so do not repeat it. Its result: ${result}`;
  return [opening, ending, success].filter((line) => line !== undefined).join('\n');
}

/** For a call whose own key an earlier call holds. */
export function tellModelOfConflict({ state, input }: Prompt): string {
  const fates: Partial<Record<Prompt['state'], string>> = {
    queued: 'is waiting for a human',
    pending: 'is waiting for a human',
    approved: 'is approved and about to run',
    running: 'is running',
    succeeded: 'has already run and succeeded',
    failed: 'has already run and failed',
  };
  const fate = fates[state] ?? 'may or may not have taken effect';
  return `This call did not run, because an earlier call for the same thing ${fate}. Do not repeat it. That call's input is: ${JSON.stringify(input)}`;
}

function denier({ by }: NoGoOutcome): string {
  return by !== undefined && AUTOMATIC.has(by) ? 'A policy' : 'A human';
}

function withReason(text: string, { reason }: NoGoOutcome): string {
  return reason ? `${text} Reason: ${reason}` : text;
}
