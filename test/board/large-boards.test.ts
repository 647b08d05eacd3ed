import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { testLargeBoards } from './large-boards.js';

testLargeBoards(async () => {
  const sqlite = await openSqliteStore(':memory:');
  let [reads, underWay] = [0, 0];
  const counted =
    (read) =>
    (...args) => {
      if (underWay++ === 0) reads++;
      return read(...args).finally(() => underWay--);
    };
  async function begin() {
    const tx = await sqlite.begin();
    const names = ['getActor', 'findActors', 'getPayload'];
    return { ...tx, ...Object.fromEntries(names.map((name) => [name, counted(tx[name])])) };
  }
  return { store: { ...sqlite, begin }, reads: () => reads };
});
