import { closeSync, openSync, utimesSync, watch, type FSWatcher } from 'node:fs';
import { bestEffort } from '../../os/system-calls.js';

/** An empty file that writers touch and waiters watch. Faults are silent: waiters also poll, slowly. */
export class Bell {
  readonly #path: string;
  readonly #othersCommitted: () => boolean;
  readonly #listeners = new Set<{ onRing: () => void }>();
  #watcher: FSWatcher | undefined;
  #mutes = 0;
  #closed = false;

  /** `othersCommitted` tells the rings of other connections from the echo of our own. */
  constructor(path: string, othersCommitted: () => boolean) {
    this.#path = path;
    this.#othersCommitted = othersCommitted;
  }

  ring(): void {
    const seconds = Date.now() / 1000;
    try {
      utimesSync(this.#path, seconds, seconds);
    } catch {
      bestEffort(() => this.#create());
    }
  }

  listen(onRing: () => void): () => void {
    const listener = { onRing };
    this.#listeners.add(listener);
    // The watch outlasts its listeners, which come and go with every wait.
    this.#ensureWatch();
    return () => void this.#listeners.delete(listener);
  }

  /** For a writer in line: each commit ahead of it would wake it, and take CPU from the lock's holder. */
  async mutedDuring<T>(wait: Promise<T>): Promise<T> {
    this.#mutes++;
    this.#unwatch();
    try {
      return await wait;
    } finally {
      this.#mutes--;
      if (this.#listeners.size > 0) this.#ensureWatch();
      this.#tellListeners();
    }
  }

  close(): void {
    this.#closed = true;
    this.#unwatch();
  }

  #create(): void {
    closeSync(openSync(this.#path, 'a', 0o600));
  }

  #watch(): FSWatcher {
    this.#create();
    return watch(this.#path, { persistent: false }, (event) => {
      // The file was removed. The next listener makes it again and watches that.
      if (event === 'rename') this.#unwatch();
      this.#tellListeners();
    }).on('error', () => this.#unwatch());
  }

  #ensureWatch(): void {
    if (!this.#closed && this.#mutes === 0) this.#watcher ??= bestEffort(() => this.#watch());
  }

  #tellListeners(): void {
    if (this.#closed || this.#listeners.size === 0 || !this.#othersCommitted()) return;
    for (const listener of Array.from(this.#listeners)) {
      if (this.#listeners.has(listener)) listener.onRing();
    }
  }

  #unwatch(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
  }
}
