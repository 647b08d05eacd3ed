/** What the store's faults and `close()` throw, and a dispatcher on a bad disk. Anything else is a surprise. */
const isExpected = (error) => /^(store_|closed$)/.test(error?.code) || /The disk /.test(error?.message);

/** What a faulty copy of a machine throws. The runtime warns of it, and tries the step again. */
export const STUMBLE = 'A step stumbled.';

/** One process's user of the public API, which tells the witness all that it does. Simulated or real alike. */
export class Agent {
  /** What `hr.actors` gave for each machine that this process has, by its id. */
  machines = new Map();
  #note;
  #deeds = 0;

  /**
   * `command` starts a worker, and `workspace` is for the tasks that are checked and merged.
   * Names of calls and tasks change with `era()`, so that a long run has new ones.
   */
  constructor({ hr, name, note, clock, terms, command, workspace, era, expectsStoreFaults }) {
    Object.assign(this, { hr, name, clock, terms, command, workspace, era, expectsStoreFaults });
    this.#note = note;
    this.pool = hr.jobs();
  }

  /** Begins one of the acts in `acts.ts`, with the dice that it makes its choices by. */
  async perform(name, act, roll) {
    await this.do('act', name, {}, () => act(this, roll)).catch((error) => this.warn(error));
  }

  /** Notes that a deed begins. It has its `id`, and an `end(result)` that counts once. */
  begin(verb, subject, fields = {}) {
    const id = `${this.name}#${++this.#deeds}`;
    let hasEnded = false;
    this.#note({ begins: id, verb, subject, ...fields });
    const end = (result) => {
      if (!hasEnded) this.#note({ ends: id, result });
      hasEnded = true;
    };
    return { id, end };
  }

  async do(verb, subject, fields, work) {
    const deed = this.begin(verb, subject, fields);
    let result;
    try {
      return (result = await work(deed.id));
    } finally {
      deed.end(result);
    }
  }

  /** For what a careful user would try again until the store takes it. */
  async insist(work) {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!error.code?.startsWith('store_')) throw error;
        await this.pause(1);
      }
    }
  }

  /** Ends early if the signal aborts. */
  pause(beats, signal) {
    if (beats === 0 || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      this.clock.after(beats * this.terms.beatMs, resolve);
      signal?.addEventListener('abort', resolve);
    });
  }

  abortAfter(beats) {
    const controller = new AbortController();
    this.clock.after(beats * this.terms.beatMs, () => controller.abort());
    return controller.signal;
  }

  warn(error) {
    if (error?.cause?.message === STUMBLE) return;
    // The workload does that on purpose, so that two copies meet in one runtime.
    if (error?.message?.includes('was started twice in this runtime')) return;
    // The work of a cancelled task could not be committed, and only a warning can say so.
    if (error?.message === 'It left a stash.') return;
    // On a busy machine even a sound store can be too slow for a caller with a wait limit.
    if (error?.message?.startsWith('The wait ended')) return;
    if (!this.expectsStoreFaults || !isExpected(error))
      this.#note({ surprise: error?.stack ?? String(error), code: error?.code });
  }
}

export const pick = (roll, choices) => choices[roll(choices.length)];

export const SESSIONS = ['ann', 'bob'];
