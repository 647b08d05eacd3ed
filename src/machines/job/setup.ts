import { assertEvent, assign, cancel, emit, enqueueActions, setup } from 'xstate';
import { verdictOn, type Verdict } from '../owner.js';
import type { JobEnding, JobEndingCause } from './ending.js';
import {
  ownerOfJob,
  type JobContext,
  type JobEvent,
  type JobFact,
  type JobInput,
  type JobReceiptStatus,
  type JobTag,
} from './protocol.js';
import {
  blankTimesheet,
  confirm,
  countTo,
  pausedUntil,
  totalMs,
  withoutWait,
  withSignOfLife,
  withWait,
  type Timesheet,
} from './timesheet.js';

const WIND_DOWN_TIMER = 'windDown';

const types: { context?: JobContext; events?: JobEvent; input?: JobInput; emitted?: JobFact; tags?: JobTag } =
  {};

interface GuardArgs {
  context: JobContext;
  event: JobEvent;
}

const probeFinds = (verdict: Verdict, { context, event }: GuardArgs) =>
  event.type === 'ownerProbed' && verdictOn(ownerOfJob(context), event) === verdict;

const workLeftMs = ({ request }: JobContext, { worked }: Timesheet) =>
  (request.timeLimitMs ?? Infinity) - totalMs(worked);

const quietLeftMs = ({ request }: JobContext, { quiet }: Timesheet) =>
  (request.wedgedAfterMs ?? Infinity) - totalMs(quiet);

/** The timesheet with the event entered in it. */
function timesheetAfter({ context, event }: GuardArgs): Timesheet {
  assertEvent(event, ['checkIn', 'adopt', 'heartbeat', 'progress', 'waitOpened', 'waitClosed']);
  const sheet = countTo(context.timesheet, event.at);
  if (event.type === 'checkIn') return confirm(event.active ? withSignOfLife(sheet) : sheet, event.awakeMs);
  // No supervisor watched the orphan, so all of that time counts as work, and none as silence.
  if (event.type === 'adopt') return confirm(withSignOfLife(sheet), Infinity);
  if (event.type === 'waitOpened') return withWait(sheet, event.wait, event.longestMs);
  if (event.type === 'waitClosed') return withoutWait(sheet, event.wait);
  return withSignOfLife(sheet);
}

function endingIn(event: JobEvent): JobEnding {
  assertEvent(event, ['cancel', 'exit', 'end']);
  return event.type === 'cancel' ? { cause: event.cause, reason: event.reason } : event.ending;
}

/** The guards, actions and delays that the job chart names. */
export const jobSetup = setup({
  types,
  guards: {
    showsToken: ({ context, event }) => 'token' in event && event.token === context.supervisor?.token,
    isOrphan: ({ context }) => context.supervisor === undefined,
    supervisorIsGone: (args) => args.context.supervisor !== undefined && probeFinds('gone', args),
    hasChild: ({ context }) => context.child !== undefined,
    isLost: (args) =>
      probeFinds('unknown', args) && 'at' in args.event && args.event.at >= args.context.leaseEndsAt,
    windsDownSooner: ({ context, event }) =>
      event.type === 'windDown' && event.at + event.afterMs < (context.windDownAt ?? Infinity),

    hasLimit: ({ context: { request } }) => (request.timeLimitMs ?? request.wedgedAfterMs) !== undefined,
    timeIsUp: (args) => workLeftMs(args.context, timesheetAfter(args)) <= 0,
    isWedged: (args) => quietLeftMs(args.context, timesheetAfter(args)) <= 0,
    humanIsAwaited: ({ context }) => context.timesheet.waits.length > 0,

    endedWell: ({ context: { ending } }) =>
      ending?.cause === 'returned' || (ending?.cause === 'exited' && ending.exitCode === 0),
    wasCalledOff: ({ context: { ending } }) =>
      ending?.cause === 'cancelled' || ending?.cause === 'interrupted',
  },
  delays: {
    timeLeft: ({ context }) =>
      Math.max(
        0,
        Math.ceil(Math.min(workLeftMs(context, context.timesheet), quietLeftMs(context, context.timesheet))),
      ),
    longestWait: ({ context: { timesheet } }) => pausedUntil(timesheet) - timesheet.countedTo,
    grace: ({ context }) => context.request.graceMs,
  },
  actions: {
    receipt: emit((_, { status }: { status: JobReceiptStatus }) => ({ type: 'receipt' as const, status })),

    renewLease: assign(({ context, event }) => {
      assertEvent(event, ['enqueue', 'admit', 'start', 'checkIn', 'adopt']);
      return { leaseEndsAt: event.at + context.request.leaseMs };
    }),
    dropSupervisor: assign({ supervisor: undefined }),
    takeSupervisor: assign(({ event }) => {
      assertEvent(event, 'adopt');
      return { supervisor: event.supervisor };
    }),
    recordStart: assign(({ event }) => {
      assertEvent(event, 'start');
      return { child: event.child, startedAt: event.at, timesheet: blankTimesheet(event.at) };
    }),

    countTime: assign((args) => ({ timesheet: timesheetAfter(args) })),
    lapseWaits: assign(({ context: { timesheet } }) => ({
      timesheet: countTo(timesheet, pausedUntil(timesheet)),
    })),
    recordProgress: assign(({ event }) => {
      assertEvent(event, 'progress');
      return { progress: event.text };
    }),
    countResumeRecord: assign(({ context }) => ({ resumeRecords: context.resumeRecords + 1 })),

    startWindDown: enqueueActions(({ event, enqueue }) => {
      assertEvent(event, 'windDown');
      enqueue.cancel(WIND_DOWN_TIMER);
      enqueue.raise({ type: 'woundDown' }, { id: WIND_DOWN_TIMER, delay: event.afterMs });
      enqueue.assign({ windDownAt: event.at + event.afterMs });
    }),
    stopWindDown: cancel(WIND_DOWN_TIMER),

    recordEnding: assign(({ context, event }) => ({ ending: context.ending ?? endingIn(event) })),
    endAs: assign(({ context }, ending: { cause: JobEndingCause; reason: string }) => ({
      ending: context.ending ?? ending,
    })),
    // `lost` replaces an earlier cause, which would wrongly say that nothing of the job still runs.
    endAsLost: assign(({ event }) => {
      const why =
        event.type === 'imported'
          ? 'It was imported, or restored from a backup'
          : 'Its owner cannot be probed, and let the lease lapse';
      return { ending: { cause: 'lost' as const, reason: `${why}. It may still be running.` } };
    }),
    announceEnding: emit(({ context: { ending } }) => {
      if (!ending) throw new Error('A job has settled with no ending.');
      return { type: 'settled' as const, ending };
    }),
  },
});
