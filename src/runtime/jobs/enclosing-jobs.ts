import { onAbort } from '../../base/abort.js';
import type { Environment } from '../../base/inherited-chain.js';
import { longestWaitMs } from '../../base/limits.js';
import { randomId } from '../../base/random-id.js';
import { currentScope } from '../../base/scope.js';
import { jobMachine } from '../../machines/job/machine.js';
import type { Context } from '../context.js';
import type { Unstamped } from '../engine/transaction.js';
import { untilCommitted } from '../engine/until-committed.js';
import { jobKind } from './job-kind.js';

/** The jobs that the caller runs inside, outermost first, across processes. */
export const enclosingJobs = ({ inheritedJobs }: Context): string[] => [
  ...inheritedJobs.ids,
  ...currentScope().jobs,
];

/** The variables for a job's command. It counts as a guarded call, so that it cannot answer prompts. */
export function jobEnvironment(
  { location, inheritedCalls, inheritedJobs }: Context,
  job: string,
): Environment {
  const { calls, jobs } = currentScope();
  return { ...location, ...inheritedCalls.inside([...calls, job]), ...inheritedJobs.inside([...jobs, job]) };
}

/** Commits a human wait to each job that the caller is inside. Returns a function that closes it, to be called once. */
export function openJobWait(context: Context, expiresInMs: number): () => void {
  const { engine, closing } = context;
  const jobs = enclosingJobs(context);
  if (jobs.length === 0) return () => {};

  const tell = (event: Unstamped<typeof jobMachine>) =>
    engine.execute(async (tx) => {
      for (const id of jobs) {
        const job = await tx.get(jobKind, id);
        if (job) await tx.send(job, event);
      }
    });

  const wait = randomId();
  // The opening is not retried: it could then arrive after the closing, and pause the job for nothing.
  tell({ type: 'waitOpened', wait, longestMs: longestWaitMs(expiresInMs) }).catch((error: unknown) =>
    engine.warn(error),
  );
  const close = () => {
    stopListening();
    void untilCommitted(context, () => tell({ type: 'waitClosed', wait }));
  };
  const stopListening = onAbort([closing], close);
  return close;
}
