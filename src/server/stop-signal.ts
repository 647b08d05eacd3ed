const stopping = new AbortController();
const watched = new Set<NodeJS.Signals>();

/**
 * Aborts when the process is told to stop. A server that stops gracefully waits for its responses, and an event
 * stream would never end. Only a signal that the app itself listens for is watched: any other kills the process.
 */
export function stopSignal(): AbortSignal {
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    if (watched.has(signal) || process.listenerCount(signal) === 0) continue;
    watched.add(signal);
    // First and once, so that a listener which counts the others to decide on exiting does not count this one.
    process.prependOnceListener(signal, () => {
      stopping.abort();
      // The app has stopped listening since, so the signal is to kill after all.
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  }
  return stopping.signal;
}
