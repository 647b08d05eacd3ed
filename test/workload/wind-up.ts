import { decide, finishing, glance, look } from './board.js';
import { respond, settle } from './calls.js';
import { drainConsumer } from './consumers.js';
import { JOB_IDS } from './jobs.js';
import { attendToTrees, survey } from './trees.js';

/**
 * A willing human and a sound dispatcher. They go on until nothing in the store is unfinished, and
 * then show the witness what it holds. They force nothing, so whatever is stuck stays stuck.
 */
export async function windUp(agent, roll) {
  // First, since an answer would clear away a prompt that should have been withdrawn.
  await agent.do('survey', undefined, {}, () => survey(agent));
  for (;;) {
    const left = await agent.do('round', undefined, {}, () => attendToAll(agent, roll));
    if (left.length === 0) break;
    await agent.pause(1);
  }
  await agent.do('audit', undefined, {}, async () => ({
    prompts: (await agent.hr.prompts.list()).map(({ id, state, decidedAt }) => ({ id, state, decidedAt })),
    tasks: (await agent.hr.board().list()).map(glance),
    trees: await survey(agent),
    consumed: await drainConsumer(agent),
  }));
}

/** Returns what it found unfinished. */
async function attendToAll(agent, roll) {
  const { hr, pool } = agent;
  const trees = await attendToTrees(agent, roll);
  const prompts = await hr.prompts.list({ state: ['queued', 'pending', 'running', 'unknown'] });
  for (const prompt of prompts) {
    if (prompt.state === 'pending') await respond(agent, roll, prompt);
    if (prompt.state === 'unknown') await settle(agent, roll, prompt.id, 'done');
  }

  const tasks = (await look(agent)).filter(({ isStranded }) => !isStranded);
  for (const task of tasks) {
    if (task.state === 'review') await decide(agent, task, 'accept');
    if (task.block && task.block.kind !== 'breaker') await decide(agent, task, 'unblock');
  }
  if (tasks.length > 0) await hr.board().work({ handler: finishing(agent), drain: true });

  const { reason: unmerged } = await hr.board().merge({ all: true });

  await pool.recover();
  const jobs = [];
  for (const id of new Set(JOB_IDS)) {
    const state = await (await pool.get(id))?.state();
    if (state && state !== 'settled') jobs.push(`job ${id} is ${state}`);
  }

  const conch = await hr.conch().status();
  return [
    ...prompts.map(({ title, state }) => `${title} is ${state}`),
    ...tasks.map(({ key, state }) => `${key} is ${state}`),
    ...(unmerged ? [unmerged] : []),
    ...jobs,
    ...trees,
    ...(conch.state === 'idle' ? [] : [`the conch is ${conch.state}`]),
  ];
}
