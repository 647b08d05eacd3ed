import type { Handraise } from '../index.js';

/** Runs the config's `notify` command, if it has one, for the length of `act`. */
export async function whileNotifying<T>(hr: Handraise, act: () => Promise<T>): Promise<T> {
  const notifier = hr.notify();
  try {
    return await act();
  } finally {
    await notifier.stop();
  }
}
