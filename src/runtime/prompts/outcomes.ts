/** Fields that every outcome has. */
interface Outcome {
  /** The prompt's. A request that was withdrawn before it was stored has an id that finds nothing. */
  id: string;
  /** The outcome belongs to an earlier or a parallel request with the same identity. */
  replayed: boolean;
  /** A person's name, or `rule`, `grant`, `session` or `clock`. */
  by?: string;
  reason?: string;
}

/** Nothing is approved and nothing ran. `pending` comes back only to a caller that limited its wait, or whose withdrawal the store has yet to take. */
export interface NoGoOutcome extends Outcome {
  status: 'denied' | 'expired' | 'cancelled' | 'pending';
}

export type AskOutcome<Input = unknown> = (NoGoOutcome | (Outcome & { status: 'approved' })) & {
  /** What was approved: act on this, not on your own copy. */
  input: Input;
  /** The human changed the input. */
  edited?: true;
};

export type QuestionOutcome<Answer = string> =
  | NoGoOutcome
  | (Outcome & { status: 'answered'; answer: Answer });

export type GuardOutcome<Value = unknown, Input = unknown> = Outcome & {
  /** What the human changed the input to, if they did. */
  editedInput?: Input;
} & (
    | { status: 'succeeded'; value: Value; valueKept?: undefined }
    /** A replay of a call whose value could not be stored, or that a human settled as done. */
    | { status: 'succeeded'; value: undefined; valueKept: false }
    /** A replay has the error's name, message and code. */
    | { status: 'failed'; error: Error }
    /** It may or may not have taken effect. It does not run again unless a human says so. */
    | { status: 'unknown' }
    | NoGoOutcome
  );

/** `approved` means go on: the iteration is below `limit`, which includes what humans have added. */
export type LimitOutcome = { status: 'approved'; limit: number } | (NoGoOutcome & { limit: number });

/** A guarded call whose prompt is stored and announced. */
export interface ProposedCall {
  id: string;
  /** Once it is `decided`, `guard` waits for no human. */
  status: 'pending' | 'decided';
}
