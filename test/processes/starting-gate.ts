import Database from 'better-sqlite3';
import { mkdirSync, watch } from 'node:fs';
import { join } from 'node:path';

/**
 * Holds the store's write lock while `start` sets the programs going, and lets go once every one of them
 * waits for it. So each has read all that it will, and decided to write, before any of them has written.
 */
export async function race(home, start) {
  const queue = join(home, 'handraise.db-queue');
  mkdirSync(queue, { recursive: true });
  const gate = new Database(join(home, 'handraise.db')).exec('BEGIN IMMEDIATE');
  const places = watch(queue);
  try {
    const programs = start();
    const late = new Set(programs.map(({ child }) => child.pid));
    await new Promise((resolve, reject) => {
      places.on('change', (_, place) => {
        late.delete(Number(place.split('-').at(-1)));
        if (late.size === 0) resolve();
      });
      for (const { exited } of programs) {
        void exited.then((exit) =>
          reject(new Error(`A racer left before the start: ${JSON.stringify(exit)}`)),
        );
      }
    });
    return programs;
  } finally {
    places.close();
    gate.close();
  }
}
