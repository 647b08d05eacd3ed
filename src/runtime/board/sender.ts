import type { Environment } from '../../base/inherited-chain.js';
import { withAlias } from '../../base/operator.js';
import type { Sender } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { StoreReader } from '../engine/store.js';
import { jobKind } from '../jobs/job-kind.js';
import { sessionOfTask } from '../prompts/task-session.js';
import { taskKind } from './task-kind.js';

/** Tells the task chart who sends an event. The chart decides what they may do. */
export type Identify = (reader: ActorReader) => Promise<Sender>;

/** What ties a caller to one attempt at a task. */
interface WorkerSigns {
  task: string;
  job?: string;
  token?: string;
}

/**
 * Notes who is calling now, for a command that runs later.
 * `client` names an agent that speaks through a server, and `by` is what the caller calls itself.
 */
export function caller(context: Context, { client, by }: { client?: string; by?: string }): Identify {
  if (client !== undefined) return async () => ({ by: client, agent: { id: client } });
  const { isAgent, handlerJob } = context.operator;
  const name = context.operator.nameWith(by);
  return async (reader) => {
    const signs = await workerSigns(reader, context, handlerJob);
    const worker = signs && (await workerWith(reader, signs));
    if (worker) return { by: withAlias(worker.by, by), agent: worker.agent };
    if (!isAgent) return { by: name };
    return { by: name, agent: { id: `call:${handlerJob ?? context.inheritedCalls.ids[0] ?? 'connected'}` } };
  };
}

/** The id of the caller's task, if the caller is a coding agent that a dispatcher drives. */
export const drivenTaskOf = (env: Environment): string | undefined =>
  env.HANDRAISE_DRIVEN ? env.HANDRAISE_TASK : undefined;

/** A store that cannot say is taken to have the task, so that a fault never makes a human of a worker. */
export async function worksOnTask(
  store: StoreReader,
  { HANDRAISE_TASK: task }: Environment,
): Promise<boolean> {
  return task ? store.getActor(taskKind.machine.id, task).then(Boolean, () => true) : false;
}

/** The caller's innermost job that has a task, or else the variables that `handraise task claim` prints. */
async function workerSigns(
  reader: ActorReader,
  { inheritedJobs, env }: Context,
  handlerJob: string | undefined,
): Promise<WorkerSigns | undefined> {
  for (const job of handlerJob ? [handlerJob] : inheritedJobs.ids.toReversed()) {
    const stored = await reader.get(jobKind, job).catch((error: unknown) => reader.skipIfDamaged(error));
    const task = stored?.snapshot.context.request.task;
    if (task !== undefined) return { task, job };
  }
  return env.HANDRAISE_TASK ? { task: env.HANDRAISE_TASK, token: env.HANDRAISE_ATTEMPT } : undefined;
}

/** Nothing if the task is not in this store, as when a worker runs tests on a store of their own. */
async function workerWith(
  reader: ActorReader,
  { task, job, token }: WorkerSigns,
): Promise<Sender | undefined> {
  const stored = await reader.get(taskKind, task).catch((error: unknown) => reader.skipIfDamaged(error));
  if (!stored) return undefined;
  const { spec, claim, attempts } = stored.snapshot.context;
  const isIts = (itsJob?: string, itsToken?: string) => (job ? itsJob === job : token && itsToken === token);
  const nameOf = (worker = 'worker') => `${worker} (task ${spec.key ?? task})`;
  const id = sessionOfTask(task);
  if (claim && isIts(claim.job?.id, claim.token))
    return { by: nameOf(claim.worker), agent: { id, token: claim.token } };
  // A worker whose attempt is over gets another id, so that it can no longer stop or link the tasks that it added.
  const past = attempts.find((attempt) => isIts(attempt.job, attempt.token));
  return { by: nameOf(past?.worker), agent: { id: `${id}/over` } };
}
