import * as z from 'zod';
import type { ProcessIdentity } from '../../../machines/owner.js';

// What the first release has under way, read from its rows. It uses no chart of today, since those go on changing.

/** Something whose holder has yet to report, and could not once the store has a newer format. */
export interface Work {
  /** Names it for a person. */
  name: string;
  /** None for an agent that speaks over HTTP, through a server that may be of the first release. */
  processes: ProcessIdentity[];
  /** Absent if it has lapsed, or none runs. */
  lease: { endsAt: number; lengthMs: number } | undefined;
}

interface WorkOfKind {
  states: string[];
  /** Throws if the context is damaged. `timer` gives the end of a delay, if it runs. */
  read(id: string, context: unknown, timer: (delay: string) => number | undefined): Work | undefined;
}

const identity = z.object({
  host: z.string(),
  boot: z.string(),
  pidNamespace: z.string(),
  pid: z.int(),
  startTime: z.number(),
});
const owner = z.object({ processes: z.array(identity) });

const call = z.object({ request: z.object({ title: z.string(), leaseMs: z.number() }), runner: owner });
const job = z.object({
  request: z.object({ key: z.string().optional(), task: z.string().optional(), leaseMs: z.number() }),
  supervisor: owner.optional(),
  child: identity.optional(),
  leaseEndsAt: z.number(),
});
const task = z.object({
  spec: z.object({ title: z.string() }),
  claim: z.object({ owner: owner.optional() }),
  terms: z.object({ leaseMs: z.number() }),
});
const conch = z.object({
  turn: z.object({
    holder: z.object({
      session: z.string(),
      terms: z.object({ remoteLeaseMs: z.number(), holdMs: z.number() }),
    }),
    speakers: z.array(owner),
  }),
});

const MOST_QUOTED = 60;
const quoted = (text: string) =>
  JSON.stringify(text.length > MOST_QUOTED ? `${text.slice(0, MOST_QUOTED)}…` : text);

const leaseOf = (endsAt: number | undefined, lengthMs: number) =>
  endsAt === undefined ? undefined : { endsAt, lengthMs };

/** A notification is left out: one whose sender cannot report is sent again. */
export const workOfFormat1: Record<string, WorkOfKind> = {
  prompt: {
    states: ['running.leased', 'running.overdue'],
    read(id, context, timer) {
      const { request, runner } = call.parse(context);
      const lease = leaseOf(timer('lease'), request.leaseMs);
      return { name: `call ${id} ${quoted(request.title)}`, processes: runner.processes, lease };
    },
  },

  job: {
    states: [
      'queued',
      'starting',
      ...['untimed', 'timed', 'awaitingHuman', 'due'].map((state) => `running.${state}`),
      'closing.asked',
      'closing.forced',
    ],
    read(id, context) {
      const { request, supervisor, child, leaseEndsAt } = job.parse(context);
      return {
        name: request.task ? `the worker of task ${request.task}` : `job ${quoted(request.key ?? id)}`,
        // A command outlives its supervisor, and may still report through the first release's command line.
        processes: [...(supervisor?.processes ?? []), ...(child ? [child] : [])],
        lease: leaseOf(leaseEndsAt, request.leaseMs),
      };
    },
  },

  task: {
    states: ['running.claimed.leased', 'running.claimed.overdue'],
    read(id, context, timer) {
      const { spec, claim, terms } = task.parse(context);
      // A detached attempt is only a token. It reports through this release, which a refusal would prevent.
      if (!claim.owner) return undefined;
      const lease = leaseOf(timer('lease'), terms.leaseMs);
      return {
        name: `the attempt at task ${id} ${quoted(spec.title)}`,
        processes: claim.owner.processes,
        lease,
      };
    },
  },

  conch: {
    states: ['active.leased', 'active.overdue', 'held', 'awaitingHuman'],
    read(id, context, timer) {
      const { holder, speakers } = conch.parse(context).turn;
      const { remoteLeaseMs, holdMs } = holder.terms;
      return {
        name: `the turn of ${quoted(holder.session)} at conch ${quoted(id)}`,
        processes: speakers.flatMap(({ processes }) => processes),
        lease: leaseOf(timer('remoteLease'), remoteLeaseMs) ?? leaseOf(timer('holdTime'), holdMs),
      };
    },
  },
};
