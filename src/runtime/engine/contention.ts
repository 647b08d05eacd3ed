import type { Conflict } from './store.js';

/** More lost transactions in a row than this suggest that the transaction itself breaks the connection. */
const MOST_LOST_TRANSACTIONS = 10;
/** After this many conflicts in a row the lock is taken first, which makes sure of progress. */
const MOST_CONFLICTS = 2;
/**
 * A commit takes one round trip, two if it asks for the news first, and three if it was behind. So asking pays only
 * while most would be behind: after this many in a row, and for the next `WARY_COMMITS`.
 */
const MOST_BEHIND = 2;
const WARY_COMMITS = 20;

/** Decides, from how its last transactions went, whether a writer takes the lock first or is optimistic. */
export class Contention {
  #losses = 0;
  #conflicts = 0;
  /** The last transaction needed the head to stand still, and others were writing. So the next would likely conflict. */
  #isHeadContended = false;
  /** Where this writer last left the journal. */
  #lastHead = 0;
  #isBehind = false;
  #behindCommits = 0;
  #waryCommits = 0;

  get needsLock(): boolean {
    return this.#losses > 0 || this.#conflicts >= MOST_CONFLICTS || this.#isHeadContended;
  }

  /** One that answers what other hosts have just asked would otherwise lose its first try each time. */
  get needsNews(): boolean {
    return this.#waryCommits > 0;
  }

  /** A wrong guess is a conflict, so the next try reads. */
  get mayGuess(): boolean {
    return this.#conflicts === 0;
  }

  /** The transaction began at the head `from`, and has left it at `to`. */
  noteCommit({ from, to, hasFixedNumbers }: { from: number; to: number; hasFixedNumbers: boolean }): void {
    this.#behindCommits = this.#isBehind ? this.#behindCommits + 1 : 0;
    this.#waryCommits =
      this.#behindCommits >= MOST_BEHIND ? WARY_COMMITS : Math.max(0, this.#waryCommits - 1);
    this.reset();
    this.#isHeadContended = hasFixedNumbers && this.#lastHead > 0 && from !== this.#lastHead;
    this.#lastHead = to;
  }

  noteConflict({ needsLock, wasBehind }: Conflict, hasFixedNumbers: boolean): void {
    this.#isBehind ||= wasBehind;
    this.#conflicts += needsLock || hasFixedNumbers ? MOST_CONFLICTS : 1;
  }

  /** Gives whether the commands are worth another try. */
  noteLoss(): boolean {
    return ++this.#losses < MOST_LOST_TRANSACTIONS;
  }

  /** The next transaction has other commands. */
  reset(): void {
    this.#losses = this.#conflicts = 0;
    this.#isBehind = false;
  }
}
