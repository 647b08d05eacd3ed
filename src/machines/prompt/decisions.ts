// A prompt's record: who decided what, in order. It is only ever added to.
import { effectiveInputDigest, wasEdited, type Decision, type PromptContext } from './protocol.js';

const DECIDERS = new Set(['rule', 'grant', 'clock', 'session']);

/** Whether the name is one by which the record knows what is no person. */
export const isReservedName = (name: string): boolean => DECIDERS.has(name.trim());

export function decisionsOf({ decisions, decision }: PromptContext): readonly Decision[] {
  return decisions ?? (decision ? [decision] : []);
}

/** The record with one more entry, about the input as it is now. */
export function recordWith(context: PromptContext, entry: Decision): Decision[] {
  return [...decisionsOf(context), aboutInput(context, entry)];
}

/** Fills the slot of the decision. */
export function decide(
  context: PromptContext,
  answer: NonNullable<PromptContext['decision']>,
): PromptContext {
  const decision = aboutInput(context, answer);
  const { decisions } = context;
  return decisions ? { ...context, decision, decisions: [...decisions, decision] } : { ...context, decision };
}

function aboutInput<Entry extends Decision>(context: PromptContext, entry: Entry): Entry {
  return wasEdited(context) ? { ...entry, editedInputDigest: effectiveInputDigest(context) } : entry;
}

export const NOBODY_TO_ASK = 'The session is not interactive, so there is nobody to ask.';

/** It was denied, but by no human, rule or grant. */
export const hadNobodyToAsk = ({ decision }: PromptContext): boolean =>
  decision?.type === 'deny' && decision.by === 'session' && decision.reason === NOBODY_TO_ASK;

/** In format 1 a person could be named "rule", but gave no reason for an approval. */
export const noHumanApproved = ({ decision }: PromptContext): boolean =>
  decision?.type === 'approve' &&
  isReservedName(decision.by) &&
  decision.reason !== undefined &&
  !decision.once;

/** It was put to a human, to answer or to settle. What a rule or a grant saw to its end was not. */
export function neededHuman(context: PromptContext): boolean {
  const [first] = decisionsOf(context);
  return !first || first.type === 'expire' || !isReservedName(first.by) || context.timesUnknown !== undefined;
}
