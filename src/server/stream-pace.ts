/** Proxies drop a connection that has long been silent, and the page takes one for dead. */
const KEEP_ALIVE_MS = 10_000;

/** Lets a stream sleep until there is news, a keep-alive is due, or it is over. */
export class StreamPace {
  readonly #left: AbortSignal;
  readonly #keepAlive = setInterval(() => this.wake(), KEEP_ALIVE_MS);
  #hasEnded = false;
  #wake = () => {};

  constructor(left: AbortSignal) {
    this.#left = left;
    left.addEventListener('abort', this.end);
  }

  get isOver(): boolean {
    return this.#hasEnded || this.#left.aborted;
  }

  async sleep(): Promise<void> {
    if (!this.isOver) await new Promise<void>((resolve) => (this.#wake = resolve));
  }

  wake(): void {
    this.#wake();
  }

  readonly end = (): void => {
    this.#hasEnded = true;
    clearInterval(this.#keepAlive);
    this.wake();
  };
}
