// Drives the SQLite store at the given path. Each line in is [command, ...arguments], and gets one line back.
import { createInterface } from 'node:readline';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { append, changes, entry } from '../store/rows.js';
import { dropPrivileges } from '../support/privileges.js';

const say = (message) => console.log(JSON.stringify(message));
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
let store;

const commands = {
  async open() {
    store = await openSqliteStore(process.argv[2]);
    return store.id;
  },
  close: () => store.close(),
  head: () => store.journalHead(),
  append: (bytes = 0) => append(store, { detail: 'x'.repeat(bytes) }),
  begin: () => store.begin().then(() => true),
  listen: () => void store.listen(() => say({ rang: true })),

  /** Takes the lock again as soon as it has let go, until the journal is full. */
  async compete(name, lastSeq) {
    const acknowledged = [];
    for (;;) {
      const transaction = await store.begin();
      const seq = (await transaction.journalHead()) + 1;
      if (seq > lastSeq) return transaction.rollback().then(() => acknowledged);
      // Stands for the engine's work, and keeps the number of commits in a turn alike on every disk.
      block(2);
      await transaction.commit(changes({ journal: [entry(seq, { by: name })] }));
      acknowledged.push(seq);
    }
  },

  /** Commits ten entries at a time, and says so each time, until it is killed. */
  async stream() {
    for (let head = await store.journalHead(); ; head += 10) {
      const journal = Array.from({ length: 10 }, (_, n) => entry(head + n + 1, { detail: 'x'.repeat(2000) }));
      await (await store.begin()).commit(changes({ journal }));
      await new Promise((written) => process.stdout.write(`{"value":${head + 10}}\n`, written));
    }
  },

  /** Stops for good in the middle of a commit, with more written than SQLite's cache can hold back. */
  async stall() {
    const transaction = await store.begin();
    const head = await transaction.journalHead();
    function* journal() {
      for (let n = 1; n <= 100; n++) yield entry(head + n, { detail: 'x'.repeat(100_000) });
      say({ stalled: true });
      block(Infinity);
    }
    await transaction.commit(changes({ journal: journal() }));
  },

  async dropPrivileges() {
    // The native module is loaded at first use, from a folder that the new user may not be able to read.
    await (await openSqliteStore(':memory:')).close();
    dropPrivileges();
  },
};

say({ ready: true });
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  try {
    say({ value: await commands[name](...args) });
  } catch ({ code, message }) {
    say({ code, message });
  }
}
