/** The work that this process has begun and not ended, which `tick` and a graceful close wait for. */
export class UnderWay {
  readonly #work = new Set<Promise<unknown>>();
  readonly #searches = new Set<() => void>();
  #begun = 0;

  /** How many calls, activities and actions have begun so far. */
  get begun(): number {
    return this.#begun;
  }

  get isIdle(): boolean {
    return this.#work.size === 0;
  }

  /** For a call, an activity or an action. Gives `work` back. */
  run<T>(work: Promise<T>): Promise<T> {
    this.#begun++;
    return this.include(work);
  }

  /** For what may lead to work, such as a search or a claim. Gives `work` back. */
  include<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.#work.delete(settled);
    const settled: Promise<unknown> = work.then(forget, forget);
    this.#work.add(settled);
    return work;
  }

  async idle(): Promise<void> {
    while (this.#work.size > 0) await Promise.all(this.#work);
  }

  /** Has `search` called at each `searchAll`, until the returned function is called. */
  onSearch(search: () => void): () => void {
    this.#searches.add(search);
    return () => void this.#searches.delete(search);
  }

  /** Looks in the store for work that waits, without waiting to be told of it. */
  searchAll(): void {
    for (const search of this.#searches) search();
  }
}
