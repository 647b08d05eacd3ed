/** `await` calls `then` on a subclass of `Promise`, which is how this one learns that somebody listens. */
class Watched<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  isHeard = false;

  // oxlint-disable-next-line unicorn/no-thenable -- it is a promise
  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isHeard = true;
    return super.then(onValue, onError);
  }
}

/** For a promise that callers may ignore. If it rejects and nobody listens, that is a warning, and no crash. */
export function warnUnlessHeard<T>(work: Promise<T>, warn: (error: unknown) => void): Promise<T> {
  const watched = new Watched<T>((resolve, reject) => void work.then(resolve, reject));
  watched.catch((error: unknown) => setImmediate(() => watched.isHeard || warn(error)));
  watched.isHeard = false;
  return watched;
}
