import type { ActorReader } from '../engine/actor-reader.js';
import { probe, type Processes } from '../engine/processes.js';
import { isSettled, jobKind } from '../jobs/job-kind.js';
import type { StoredTask } from './task-kind.js';

/** A worker or a check whose dispatcher has died. Its task moves only once another on that host has taken over. */
export interface Orphan {
  host: string;
  hasExited: boolean;
}

/** It only looks, and tells no chart. */
export async function orphanOf(
  reader: ActorReader,
  processes: Processes,
  { snapshot }: StoredTask,
): Promise<Orphan | undefined> {
  const id = snapshot.context.claim?.job?.id;
  if (id === undefined || !(snapshot.matches('running') || snapshot.matches('ready'))) return undefined;
  const job = await reader.get(jobKind, id).catch((error: unknown) => reader.skipIfDamaged(error));
  if (!job || isSettled(job)) return undefined;
  const { supervisor, child } = job.snapshot.context;
  if (supervisor && (await probe(processes, supervisor)).verdict !== 'gone') return undefined;
  const host = (child ?? supervisor?.processes[0])?.host;
  // A handler dies with its dispatcher.
  return host ? { host, hasExited: !child || (await processes.probe(child)) === 'gone' } : undefined;
}
