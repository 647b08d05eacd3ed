import assert from 'node:assert/strict';
import { open } from 'handraise';
import { contend } from './contender.js';

const [home = ''] = process.argv.slice(2);
const hr = await open({ home, store: `${home}/handraise.db` });

await contend(async (name) => {
  const acquisition = await hr.conch(name).acquire(`agent-${process.pid}`);
  assert.equal(acquisition.status, 'acquired');
  return () => acquisition.turn.release();
});
