/**
 * What the processes say that they did, in the order of their saying it. It holds nothing from the store.
 *
 * A deed is noted before it begins and after it ends, so whatever it did to the store lies between the two.
 * Order is by `began` and `ended`, which count notes. `result` is absent if the deed threw or was cut short.
 */
export class Record {
  #notes = 0;
  #wallMs;
  /** The sum of the wall clock's moves forward. No stored deadline can have come nearer by more. */
  #forwardMs = 0;
  #deeds = new Map();
  #byTopic = new Map();
  #open = new Set();
  #hosts = new Map();
  #doomed = new Set();

  /** Returns the deed that the note begins or ends, if it does. */
  enter({ at, by, begins, ends, host, fate, ...fields }) {
    this.#notes++;
    if (at !== undefined) {
      this.#forwardMs += Math.max(0, at - (this.#wallMs ?? at));
      this.#wallMs = at;
    }
    if (host) this.#hosts.set(by, host);
    // A real process is doomed before it is killed, and may get a little more done until it is dead.
    if (fate) this.#doomed.add(by);
    if (fate === 'dead') for (const deed of this.#open) if (deed.by === by) this.#end(deed);
    if (ends) return this.#end(this.#deeds.get(ends), fields.result);
    return begins && this.#begin({ id: begins, at, by, ...fields });
  }

  get(id) {
    return this.#deeds.get(id);
  }

  /** Every deed with this verb and, if one is given, this subject. */
  all(verb, subject) {
    return this.#byTopic.get(subject === undefined ? verb : `${verb}/${subject}`) ?? [];
  }

  /** What is under way in a process that is certainly alive. */
  live(verb) {
    return [...this.#open].filter((deed) => (verb ?? deed.verb) === deed.verb && !this.#doomed.has(deed.by));
  }

  /** Those that were not refused and, if `since` is given, had not ended when that deed began. */
  mayHaveActed(verb, subject, since) {
    return this.all(verb, subject).filter(
      ({ ended = Infinity, result }) => ended > (since?.began ?? 0) && (!result || isRecorded({ result })),
    );
  }

  /** Whether its process is certainly alive. */
  isAlive({ by }) {
    return !this.#doomed.has(by);
  }

  msSince(deed) {
    return this.#forwardMs - deed.forwardMs;
  }

  /** From the start of one deed to the end of another, or until now. */
  msBetween(first, last) {
    return (last.endedForwardMs ?? this.#forwardMs) - first.forwardMs;
  }

  hostOf({ by }) {
    return this.#hosts.get(by);
  }

  /** Whether an owner may have been given up for lost, by a process that cannot probe it. */
  mayHaveLostOwner(leaseMs) {
    return new Set(this.#hosts.values()).size > 1 && this.#forwardMs >= leaseMs;
  }

  #begin(deed) {
    Object.assign(deed, { began: this.#notes, forwardMs: this.#forwardMs });
    this.#deeds.set(deed.id, deed);
    this.#open.add(deed);
    for (const topic of [deed.verb, `${deed.verb}/${deed.subject}`]) {
      if (!this.#byTopic.get(topic)?.push(deed)) this.#byTopic.set(topic, [deed]);
    }
    return deed;
  }

  #end(deed, result) {
    this.#open.delete(deed);
    return Object.assign(deed, { ended: this.#notes, endedForwardMs: this.#forwardMs, result });
  }
}

export const isRecorded = ({ result }) => result?.status === 'recorded';
