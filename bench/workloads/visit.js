import assert from 'node:assert/strict';
import { open } from 'handraise';

const ROUNDS = 200;

const home = process.argv[2];
const began = performance.now();
const hr = await open({ home, store: `${home}/handraise.db` });
const figures = { openMs: performance.now() - began, askMs: 0, answerMs: 0 };

// Means, so that a slow first call counts.
for (let n = 0; n < ROUNDS; n++) {
  const key = `${process.pid}-${n}`;
  const askedAt = performance.now();
  const prompt = await hr
    .session(`agent-${n % 100}`)
    .raise({ title: 'Push?', key, tool: 'shell', input: { command: `git push origin ${key}` } });
  const answeredAt = performance.now();
  const [outcome] = await Promise.all([prompt.decision(), hr.prompts.approve(prompt.id)]);
  figures.askMs += (answeredAt - askedAt) / ROUNDS;
  figures.answerMs += (performance.now() - answeredAt) / ROUNDS;
  assert.equal(outcome.status, 'approved');
}
console.log(JSON.stringify({ ...figures, residentMb: (process.resourceUsage().maxRSS * 1024) / 1e6 }));
await hr.close();
