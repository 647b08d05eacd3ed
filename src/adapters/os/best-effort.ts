/** For a system call whose failure the caller can do without: gives `undefined` instead of throwing. */
export function bestEffort<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}
