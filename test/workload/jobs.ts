import { pick } from './agent.js';

/** One is wanted more than the others, so that starts collide. */
export const JOB_IDS = ['build', 'build', 'lint', 'test'];

/** Starts a function or a command under an id that other processes want too, and waits for it. */
export async function startJob(agent, roll) {
  const id = pick(roll, JOB_IDS);
  const starting = agent.begin('start', id);
  const fields = { start: starting.id, pool: agent.name };

  async function handler({ signal }) {
    const work = agent.begin('work', id, fields);
    await agent.pause(pick(roll, [0, 1, 3, 6]), roll(3) > 0 ? signal : undefined);
    const endedWell = roll(4) > 0;
    work.end({ endedWell });
    if (!endedWell) throw new Error('It failed.');
  }

  const command = [...agent.command, JSON.stringify({ verb: 'work', subject: id, ...fields })];
  const timeLimit = roll(4) === 0 ? 2 * agent.terms.beatMs : undefined;
  const job = await agent.pool
    .start({ id, timeLimit, ...(roll(2) === 0 ? { handler } : { command }) })
    .catch((error) => (error.code === 'busy' ? undefined : Promise.reject(error)))
    .finally(starting.end);
  if (job) await resultOf(agent, job, starting.id);
}

/** Waits for, cancels or takes over the jobs of any process. */
export async function meddleWithJob(agent, roll) {
  if (roll(4) === 0) await agent.pool.recover();
  const job = await agent.pool.get(pick(roll, JOB_IDS));
  if (job && roll(3) > 0) await job.cancel();
  if (job) await resultOf(agent, job);
}

const resultOf = (agent, job, start) =>
  agent.do('result', job.runId, { start }, async () => {
    const { status, cause } = await job.result();
    return { status, cause };
  });
