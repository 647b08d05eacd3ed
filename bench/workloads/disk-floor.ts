import Database from 'better-sqlite3';
import { roundsPerSecond } from './rounds.js';

const db = new Database(`${process.argv[2]}/floor.db`);
db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (n INTEGER)');
const insert = db.prepare('INSERT INTO rows VALUES (?)');
const commit = async (n: number) => {
  insert.run(n);
};
console.log(JSON.stringify({ perSecond: await roundsPerSecond(commit, 1) }));
