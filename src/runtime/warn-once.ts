const REMEMBERED_WARNINGS = 1000;

/** Polls and retries meet the same fault again and again. Its listener hears of it once, and cannot break them. */
export function warnOnce(listener: (warning: Error) => void): (warning: Error) => void {
  const given = new Set<string>();
  return (warning) => {
    if (given.has(warning.message)) return;
    if (given.size >= REMEMBERED_WARNINGS) given.clear();
    given.add(warning.message);
    queueMicrotask(() => listener(warning));
  };
}
