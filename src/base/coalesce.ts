/**
 * Returns a trigger for `work` that never overlaps it with itself. Triggers that come while it runs earn
 * one more run, so the last run always begins after the last trigger.
 */
export function coalesce(work: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let wanted = false;
  let running = false;

  async function run(): Promise<void> {
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(onError);
    }
    running = false;
  }

  return () => {
    wanted = true;
    if (!running) void run();
  };
}
