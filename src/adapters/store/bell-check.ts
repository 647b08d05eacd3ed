const PATIENCE_MS = 2000;

/** Whether a bell works. `listenAndRing` passes on each ring that it hears. */
export async function isHeard(listenAndRing: (onRing: () => void) => Promise<void>): Promise<boolean> {
  let settle: (isHeard: boolean) => void = () => {};
  const heard = new Promise<boolean>((resolve) => (settle = resolve));
  await listenAndRing(() => settle(true));
  const timer = setTimeout(() => settle(false), PATIENCE_MS);
  return heard.finally(() => clearTimeout(timer));
}
