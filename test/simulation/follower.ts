const lineOf = ({ seq, kind, id, event }) => `${seq} ${kind} ${id} ${event}`;

/** A user of `events()` who keeps a copy of the journal, and begins it afresh whenever the stream fails. */
export class Follower {
  #process;
  #agent;
  #heard = [];

  constructor({ process, agent }) {
    this.#process = process;
    this.#agent = agent;
    process.soon(() => this.#subscribe());
  }

  expectToHaveHeard(journal, witness) {
    if (!this.#process.isAlive) return;
    const stored = journal.filter(({ kind }) => kind !== 'handraise-chart').map(lineOf);
    const place = [...stored, undefined].findIndex((line, index) => line !== this.#heard[index]);
    if (place < 0) return;
    const how = `${this.#process.name} heard "${String(this.#heard[place])}" where the journal has "${stored[place]}".`;
    witness.breach('a stream has no gap', how);
  }

  #subscribe() {
    const agent = this.#agent;
    this.#heard = [];
    agent.hr.events({ after: 0 }).subscribe({
      next: (event) => this.#heard.push(lineOf(event)),
      error: (error) => (agent.warn(error), agent.pause(1).then(() => this.#subscribe())),
    });
  }
}
