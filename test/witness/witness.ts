import { judgeBoard } from './board.js';
import { judgeCalls } from './calls.js';
import { judgeConch } from './conch.js';
import { judgeJobs } from './jobs.js';
import { Record } from './record.js';

/** Judges each note as it comes, against the promises in docs/reference/guarantees.md. */
export class Witness {
  /** The first promise that was broken, and how. */
  broken;
  record = new Record();
  #judges;

  constructor(terms) {
    const court = { record: this.record, terms, breach: (promise, how) => this.breach(promise, how) };
    this.#judges = [judgeCalls, judgeConch, judgeJobs, judgeBoard].map((judge) => judge(court));
  }

  hear(note) {
    if (note.surprise) return this.breach('nothing else goes wrong', `${note.by}: ${note.surprise}`);
    const deed = this.record.enter(note);
    // A deed that threw tells nothing new.
    if (!deed || (note.ends && !deed.result)) return;
    for (const judge of this.#judges) judge[note.begins ? 'begins' : 'ends'][deed.verb]?.(deed);
  }

  breach(promise, how) {
    this.broken ??= { promise, how };
  }

  /** For when it is too late for anything to be under way. */
  expectAllEnded() {
    const left = this.record.live().map(({ id, verb, subject = '' }) => `${id} (${verb} ${subject})`);
    if (left.length > 0) this.breach('all work ends', `Still under way: ${left.join(', ')}.`);
  }
}
