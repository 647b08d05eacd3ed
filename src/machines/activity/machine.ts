import { and } from 'xstate';
import type { ActivityReceiptStatus } from './protocol.js';
import { activitySetup } from './setup.js';

const receipt = (status: ActivityReceiptStatus) => ({ type: 'receipt', params: { status } }) as const;

const recorded = receipt('recorded');
const stale = receipt('stale');

/** One piece of work that a user's machine has invoked: a promise, a listener, a prompt or a task. */
export const activityMachine = activitySetup.createMachine({
  id: 'handraise-activity',
  description: 'A runner that no longer holds the activity gets the receipt `stale`, and changes nothing.',
  options: { maxIterations: 10 },
  context: ({ input }) => ({ work: input, deaths: 0, mail: [], mailTaken: 0, reports: 0 }),
  initial: 'new',
  on: {
    report: { actions: stale },
    renew: { actions: stale },
    succeed: { actions: stale },
    fail: { actions: stale },
  },
  states: {
    new: {
      description: 'Left in the transaction that creates the activity, so it is never stored.',
      on: { queue: 'due', claim: { target: 'running', actions: ['recordRunner', recorded] } },
    },

    due: {
      description: 'It waits for a process that has the machine.',
      tags: 'claimable',
      on: {
        claim: { target: 'running', actions: ['recordRunner', recorded] },
        // A runner that was given up for lost has finished after all, and nobody else has begun.
        succeed: { guard: 'showsToken', target: 'done', actions: recorded },
        mail: { guard: 'isListener', actions: 'keepMail' },
        follow: { target: 'waiting', actions: 'recordFollowed' },
        refuse: 'failed',
        observe: [
          { guard: 'followedIsFinished', target: 'done' },
          { guard: 'followedIsWaiting', target: 'waiting' },
        ],
        stop: [{ guard: 'callIsUnderWay', target: 'left' }, { target: 'stopped' }],
      },
    },

    running: {
      description: 'The claim is on disk before the logic starts.',
      tags: 'owned',
      initial: 'leased',
      on: {
        succeed: { guard: 'showsToken', target: 'done', actions: recorded },
        fail: { guard: 'showsToken', target: 'failed', actions: recorded },
        report: [
          { guard: and(['showsToken', 'repeatsReport']), actions: receipt('duplicate') },
          { guard: 'showsToken', actions: ['recordReport', recorded] },
        ],
        renew: { guard: 'showsToken', target: '.leased', actions: ['pardonListener', recorded] },
        release: { guard: 'showsToken', target: 'due', actions: 'forgetRunner' },
        mail: { guard: 'isListener', actions: 'keepMail' },
        ownerProbed: { guard: 'runnerIsGone', target: 'lost' },
        imported: { target: 'due', actions: 'forgetRunner' },
        stop: 'stopped',
      },
      states: {
        leased: { after: { lease: 'overdue' } },
        overdue: {
          description: 'A runner that is seen to be alive keeps the activity: laptops sleep.',
          on: { ownerProbed: { guard: 'runnerCannotBeProbed', target: '#handraise-activity.lost' } },
        },
      },
    },

    lost: {
      description: 'Left at once.',
      entry: 'countDeath',
      always: [{ guard: 'triesAreSpent', target: 'failed' }, { target: 'due' }],
    },

    waiting: {
      description: 'It waits on a prompt or a task, and needs no process.',
      on: {
        observe: [
          { guard: 'earlierCallIsOver', target: 'due', actions: 'forgetFollowed' },
          { guard: 'followedIsFinished', target: 'done' },
          { guard: 'followedIsClaimable', target: 'due' },
        ],
        stop: [{ guard: 'callIsUnderWay', target: 'left' }, { target: 'stopped' }],
      },
    },

    left: {
      description: 'The state was left during its guarded call. A new entry waits for that call.',
      tags: 'left',
      on: { observe: { guard: 'followedIsFinished', target: 'stopped' }, stop: 'stopped' },
    },

    unheard: {
      description: 'The call ended after a timeout that fired late. A new entry may still take its outcome.',
      tags: 'left',
      after: { keep: 'stopped' },
      on: { stop: 'stopped' },
    },

    done: {
      tags: 'finished',
      entry: ['dropMail', 'tellParent'],
      on: { stop: { guard: 'callEndedUnheard', target: 'unheard' } },
    },
    failed: { tags: 'finished', entry: ['dropMail', 'tellParent'] },
    stopped: {
      description: 'Its runner hands over the last of its mail, and then stops the logic.',
      tags: 'finished',
    },
  },
});
