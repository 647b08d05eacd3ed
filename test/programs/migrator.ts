// Opens an old store, and is killed once the migration has written some of its rows.
import { openStore } from '../../src/adapters/store/open-store.js';
import { toFormat2 } from '../../src/runtime/maintenance/migration/format-2.js';

const [store] = process.argv.slice(2);
let seen = 0;
toFormat2.kettle = {
  from: 1,
  apply(kettle) {
    if (++seen > 1) process.kill(process.pid, 'SIGKILL');
    // More than SQLite's cache holds, so that some of it reaches the log.
    const payloads = { lime: 'x'.repeat(10_000) };
    const cups = Array.from({ length: 600 }, (_, index) => ({ ...kettle, id: `cup ${index}`, payloads }));
    return [{ ...kettle, version: 2 }, ...cups];
  },
};
await openStore({ home: '', store });
