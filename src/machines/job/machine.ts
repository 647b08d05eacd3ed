import { and } from 'xstate';
import type { JobEndingCause } from './ending.js';
import { jobSetup } from './setup.js';
import { blankTimesheet } from './timesheet.js';

const recorded = { type: 'receipt', params: { status: 'recorded' } } as const;
const stale = { type: 'receipt', params: { status: 'stale' } } as const;
const endAs = (cause: JobEndingCause, reason: string) =>
  ({ type: 'endAs', params: { cause, reason } }) as const;

const woundDown = endAs('cancelled', 'It was given time to end by itself, and did not.');
const timedOut = endAs('timedOut', 'It ran past its time limit.');
const wedged = endAs('wedged', 'It showed no sign of life for too long.');
const interrupted = endAs('interrupted', 'Its supervisor died before it started.');
const crashed = endAs('crashed', 'The process that ran it died.');

/** One run of a function or a command. It keeps its slot and its id until it has really ended. */
export const jobMachine = jobSetup.createMachine({
  id: 'job',
  description: 'The chart says when a job must stop. Whichever process supervises it does the stopping.',
  options: { maxIterations: 20 },
  context: ({ input }) => ({ ...input, leaseEndsAt: 0, timesheet: blankTimesheet(0), resumeRecords: 0 }),
  initial: 'queued',
  on: {
    admit: { actions: stale },
    start: { actions: stale },
    adopt: { actions: stale },
    saveResume: { actions: stale },
  },
  states: {
    queued: {
      description: 'The job waits for a slot. If it is cancelled here, it never starts.',
      tags: 'owned',
      on: {
        enqueue: { actions: 'renewLease' },
        admit: { guard: 'showsToken', target: 'starting', actions: ['renewLease', recorded] },
        checkIn: { guard: 'showsToken', actions: 'renewLease' },
        cancel: { target: 'settled', actions: ['recordEnding', recorded] },
        end: { guard: 'showsToken', target: 'settled', actions: 'recordEnding' },
        ownerProbed: [
          { guard: 'supervisorIsGone', target: 'settled', actions: interrupted },
          { guard: 'isLost', target: 'settled', actions: 'endAsLost' },
        ],
        imported: { target: 'settled', actions: 'endAsLost' },
      },
    },

    starting: {
      description: 'Nothing runs until the start is on disk, with the identity of any child.',
      tags: ['owned', 'occupiesSlot'],
      on: {
        start: { guard: 'showsToken', target: 'running', actions: ['recordStart', 'renewLease', recorded] },
        checkIn: { guard: 'showsToken', actions: 'renewLease' },
        cancel: { target: 'closing', actions: ['recordEnding', recorded] },
        windDown: { guard: 'windsDownSooner', actions: 'startWindDown' },
        woundDown: { target: 'closing', actions: woundDown },
        end: { guard: 'showsToken', target: 'settled', actions: 'recordEnding' },
        ownerProbed: [
          { guard: 'supervisorIsGone', target: 'settled', actions: interrupted },
          { guard: 'isLost', target: 'settled', actions: 'endAsLost' },
        ],
        imported: { target: 'settled', actions: 'endAsLost' },
      },
    },

    running: {
      tags: ['owned', 'occupiesSlot'],
      initial: 'counting',
      on: {
        checkIn: [
          { guard: and(['showsToken', 'timeIsUp']), target: 'closing', actions: ['renewLease', timedOut] },
          { guard: and(['showsToken', 'isWedged']), target: 'closing', actions: ['renewLease', wedged] },
          { guard: 'showsToken', target: '.counting', actions: ['renewLease', 'countTime'] },
        ],
        heartbeat: { target: '.counting', actions: 'countTime' },
        progress: { target: '.counting', actions: ['recordProgress', 'countTime'] },
        waitOpened: { target: '.counting', actions: 'countTime' },
        waitClosed: { target: '.counting', actions: 'countTime' },
        saveResume: { actions: ['countResumeRecord', recorded] },
        cancel: { target: 'closing', actions: ['recordEnding', recorded] },
        windDown: { guard: 'windsDownSooner', actions: 'startWindDown' },
        woundDown: { target: 'closing', actions: woundDown },
        exit: { guard: 'showsToken', target: 'closing', actions: 'recordEnding' },
        end: { guard: 'showsToken', target: 'settled', actions: 'recordEnding' },
        ownerProbed: [
          // A command outlives its supervisor, and waits for another. A function dies with it.
          { guard: and(['supervisorIsGone', 'hasChild']), actions: 'dropSupervisor' },
          { guard: 'supervisorIsGone', target: 'settled', actions: crashed },
          { guard: 'isLost', target: 'settled', actions: 'endAsLost' },
        ],
        imported: { target: 'settled', actions: 'endAsLost' },
        adopt: {
          guard: 'isOrphan',
          target: '.counting',
          actions: ['takeSupervisor', 'renewLease', 'countTime', recorded],
        },
      },
      states: {
        counting: {
          always: [
            { guard: 'humanIsAwaited', target: 'awaitingHuman' },
            { guard: 'hasLimit', target: 'timed' },
            { target: 'untimed' },
          ],
        },
        untimed: {},
        timed: {
          description: 'The time limit and the wedge timer run.',
          after: { timeLeft: 'due' },
        },
        awaitingHuman: {
          description:
            'The time limit and the wedge timer are paused, for no longer than each wait may last.',
          tags: 'awaitsHuman',
          after: { longestWait: { target: 'counting', actions: 'lapseWaits' } },
        },
        due: {
          description: 'The wall clock says that time is up. A check-in says whether the machine slept.',
          tags: 'due',
        },
      },
    },

    closing: {
      description: 'The ending is known, but the function or some processes may still run.',
      tags: ['owned', 'occupiesSlot', 'mustStop'],
      entry: 'stopWindDown',
      initial: 'asked',
      on: {
        checkIn: { guard: 'showsToken', actions: 'renewLease' },
        saveResume: { actions: ['countResumeRecord', recorded] },
        end: { guard: 'showsToken', target: 'settled', actions: 'recordEnding' },
        ownerProbed: [
          { guard: and(['supervisorIsGone', 'hasChild']), actions: 'dropSupervisor' },
          { guard: 'supervisorIsGone', target: 'settled', actions: crashed },
          { guard: 'isLost', target: 'settled', actions: 'endAsLost' },
        ],
        imported: { target: 'settled', actions: 'endAsLost' },
        adopt: {
          description: 'The orphan may not have been asked to stop yet, so the grace begins again.',
          guard: 'isOrphan',
          target: '.asked',
          actions: ['takeSupervisor', 'renewLease', recorded],
        },
      },
      states: {
        asked: { after: { grace: 'forced' } },
        forced: {
          description: 'Processes are killed. A function can only be waited for.',
          tags: 'pastGrace',
        },
      },
    },

    settled: {
      description: 'The ending is kept, and nothing changes it.',
      tags: ['finished', 'mustStop', 'pastGrace'],
      entry: ['stopWindDown', 'announceEnding'],
      initial: 'judging',
      states: {
        judging: {
          always: [
            { guard: 'endedWell', target: 'succeeded' },
            { guard: 'wasCalledOff', target: 'cancelled' },
            { target: 'failed' },
          ],
        },
        succeeded: {},
        failed: {},
        cancelled: {},
      },
    },
  },
});
