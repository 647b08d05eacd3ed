import { processWide } from './copies.js';

const listenersBySignal = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

/**
 * Calls the listener when any of the signals aborts from now on, and returns a function that stops listening.
 * Each signal gets one real listener, since Node warns of a leak when eleven parallel calls share one.
 */
export function onAbort(signals: readonly AbortSignal[], listener: (reason: unknown) => void): () => void {
  const sets = signals.map((signal) => listenersOf(signal).add(listener));
  return () => {
    for (const listeners of sets) listeners.delete(listener);
  };
}

const checksBySignal = processWide('signalChecks', () => new WeakMap<AbortSignal, () => void>());

/** For a signal that a timer aborts. Synchronous work can hold the timer back, so `anyAborted` calls `check` first. */
export function checkWhenAsked(signal: AbortSignal, check: () => void): void {
  checksBySignal.set(signal, check);
}

export function anyAborted(signals: readonly AbortSignal[]): boolean {
  for (const signal of signals) checksBySignal.get(signal)?.();
  return signals.some(({ aborted }) => aborted);
}

function listenersOf(signal: AbortSignal): Set<(reason: unknown) => void> {
  const known = listenersBySignal.get(signal);
  if (known) return known;
  const listeners = new Set<(reason: unknown) => void>();
  listenersBySignal.set(signal, listeners);
  signal.addEventListener('abort', () => listeners.forEach((listener) => listener(signal.reason)), {
    once: true,
  });
  return listeners;
}
