import { parseJobContext } from '../../machines/job/context.js';
import { jobMachine } from '../../machines/job/machine.js';
import { ownerOfJob } from '../../machines/job/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';

export type StoredJob = StoredActor<typeof jobMachine>;

export const jobKind: ActorKind<typeof jobMachine> = {
  machine: jobMachine,
  version: 1,
  checkContext: parseJobContext,
  index: ({ context: { request } }) => ({ group: request.group, key: request.key }),
  owners: ({ context }) => [ownerOfJob(context) ?? []].flat(),

  annotate(event, { context }, before) {
    const ending = context.ending === before.context.ending ? undefined : context.ending;
    const progress = event.type === 'progress' ? event.text : undefined;
    return { detail: { task: context.request.task, cause: ending?.cause, reason: ending?.reason, progress } };
  },
};

export const isSettled = ({ snapshot }: StoredJob): boolean => snapshot.hasTag('finished');

/** A command that has outlived its supervisor. */
export const isOrphan = (job: StoredJob): boolean => !isSettled(job) && !job.snapshot.context.supervisor;
