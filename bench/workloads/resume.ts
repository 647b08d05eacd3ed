import assert from 'node:assert/strict';
import { open } from 'handraise';
import { requestNumber, sessionFor } from './approval-rounds.js';
import { now } from './child.js';
import { relay } from './relay.js';

const [home = '', store = `${home}/handraise.db`] = process.argv.slice(2);
const hr = await open({ home, store });

await relay({
  asker: async () => async (n) => {
    const prompt = await sessionFor(hr, n).raise(requestNumber(n));
    const resumedAt = prompt.decision().then(({ status }) => {
      assert.equal(status, 'approved');
      return now();
    });
    return { id: prompt.id, resumedAt };
  },
  answerer: async () => (id) => hr.prompts.approve(id),
});
