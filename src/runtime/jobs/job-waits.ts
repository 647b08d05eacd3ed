import type { jobMachine } from '../../machines/job.js';
import type { Unstamped } from '../engine/transaction.js';
import { onAbort } from '../on-abort.js';
import { randomId } from '../random-id.js';
import { longestWaitMs } from '../sessions/human-wait-ledger.js';
import { untilCommitted } from '../until-committed.js';
import { jobKind } from './job-kind.js';
import type { JobServices } from './job-services.js';

/** Commits a human wait to each job that the caller is inside. Returns the way to close it, to be called once. */
export function openJobWait(services: JobServices, expiresInMs: number): () => void {
  const { engine, environment, closing } = services;
  const jobs = environment.enclosingJobs();
  if (jobs.length === 0) return () => {};

  const tell = (event: Unstamped<typeof jobMachine>) =>
    engine.execute(async (tx) => {
      for (const id of jobs) {
        const job = await tx.get(jobKind, id);
        if (job) await tx.send(job, event);
      }
    });

  const wait = randomId();
  // This one is not retried: it could then arrive after the closing, and pause the job for nothing.
  tell({ type: 'waitOpened', wait, longestMs: longestWaitMs(expiresInMs) }).catch((error: unknown) =>
    engine.warn(error),
  );
  const close = () => {
    stopListening();
    void untilCommitted(services, () => tell({ type: 'waitClosed', wait }));
  };
  const stopListening = onAbort([closing], close);
  return close;
}
