import { now, serveParent } from './child.js';

/** Waits for the named lock, and gives the way to release it. */
export type Acquire = (name: string) => Promise<() => Promise<unknown>>;

export type Order = 'acquire' | 'release' | 'cpu';

/** Takes orders from the parent process, and answers each with a time. */
export async function contend(acquire: Acquire): Promise<void> {
  // A first use loads code, and proper-lockfile dates its first lock up to a second ahead.
  let release = await acquire(`warm-up-${process.pid}`);
  await release();

  const orders: Record<Order, () => Promise<number>> = {
    async acquire() {
      release = await acquire('floor');
      return now();
    },
    async release() {
      const calledAt = now();
      await release();
      return calledAt;
    },
    async cpu() {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1000;
    },
  };
  serveParent((order: Order) => orders[order]());
}
