/** For a system call whose failure the caller can do without: gives `undefined` instead of throwing. */
export function bestEffort<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

/** For a file that another process may remove at any moment: gives `undefined` if it is not there. */
export function unlessMissing<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** The `code` of an error from the system or a driver, such as `ENOENT`, or else the empty string. */
export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}
