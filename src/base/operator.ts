import { HandraiseError } from './error.js';

export interface ByOptions {
  /** Who acts, for the journal. By default, the user of this process. */
  by?: string;
}

/** What the verbs that only a human may use need to know about their caller. */
export interface Operator {
  /** Who the journal names when the caller names nobody. */
  name: string;
  /** The process was started by a guarded command of this store, so it acts for an agent. */
  isInsideGuardedCommand: boolean;
}

/** This stops an agent's mistakes, not its malice: whoever can write the store can decide. */
export function requireHuman({ isInsideGuardedCommand }: Omit<Operator, 'name'>, verb: string): void {
  if (!isInsideGuardedCommand) return;
  throw new HandraiseError(
    'forbidden',
    `Cannot ${verb} from inside a guarded command: that is for a human to do. Nothing has changed. Do it from your own terminal.`,
  );
}
