import { judgeBoard } from './board.js';
import { judgeCalls } from './calls.js';
import { judgeConch } from './conch.js';
import { judgeConsumers } from './consumers.js';
import { judgeJobs } from './jobs.js';
import { Record } from './record.js';
import { judgeTrees } from './trees.js';
import { judgeVotes } from './votes.js';

/** A restored store has forgotten what was decided, run and held since its backup. These hold all the same. */
const KEPT_ACROSS_A_RESTORE = new Set([
  'all work ends',
  'nothing else goes wrong',
  'a prompt belongs to one request',
  'a stream has no gap',
]);

/** Judges each note as it comes, against the promises in docs/reference/guarantees.md. */
export class Witness {
  /** The first promise that was broken, and how. */
  broken;
  record = new Record();
  #judges;

  constructor(terms) {
    const court = { record: this.record, terms, breach: (promise, how) => this.breach(promise, how) };
    this.#judges = [
      judgeCalls,
      judgeVotes,
      judgeConch,
      judgeJobs,
      judgeBoard,
      judgeTrees,
      judgeConsumers,
    ].map((judge) => judge(court));
  }

  hear(note) {
    // What a process has just read may be gone with the restore.
    const isGone =
      note.code === 'actor_damaged' || /there is no such actor|this one was restored/.test(note.surprise);
    if (isGone && this.#wasRestored) return;
    if (note.surprise) return this.breach('nothing else goes wrong', `${note.by}: ${note.surprise}`);
    const deed = this.record.enter(note);
    // A deed that threw tells nothing new.
    if (!deed || (note.ends && !deed.result)) return;
    for (const judge of this.#judges) judge[note.begins ? 'begins' : 'ends'][deed.verb]?.(deed);
  }

  breach(promise, how) {
    if (!this.#wasRestored || KEPT_ACROSS_A_RESTORE.has(promise)) this.broken ??= { promise, how };
  }

  get #wasRestored() {
    return this.record.all('fault', 'restore').length > 0;
  }

  /** For when it is too late for anything to be under way. */
  expectAllEnded() {
    const left = this.record.live().map(({ id, verb, subject = '' }) => `${id} (${verb} ${subject})`);
    if (left.length > 0) this.breach('all work ends', `Still under way: ${left.join(', ')}.`);
  }
}
