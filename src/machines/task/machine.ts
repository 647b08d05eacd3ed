import { and } from 'xstate';
import type { AttemptOutcome, Note, Spent, TaskContext, TaskReceiptStatus } from './protocol.js';
import { NOTHING_SPENT, taskSetup } from './setup.js';

const receipt = (status: TaskReceiptStatus) => ({ type: 'receipt', params: { status } }) as const;
const ended = (outcome: AttemptOutcome) => ({ type: 'endAttempt', params: { outcome } }) as const;
const spend = (budget: keyof Spent) => ({ type: 'spend', params: { budget } }) as const;
const note = (kind: Note['kind']) => ({ type: 'addNote', params: { kind } }) as const;

const recorded = receipt('recorded');
const conflict = { actions: receipt('conflict') };
const duplicate = { actions: receipt('duplicate') };
const outdated = { guard: 'sawAnotherAttempt', ...conflict } as const;

const lateReport = [
  { guard: 'isLastWordOfClaimer', actions: ['forgetWorker', receipt('stale')] },
  { actions: receipt('stale') },
] as const;

/** What a human can do to any task that is not finished. */
const whileUnfinished = {
  block: { target: '#task.blocked.forHuman', actions: ['recordBlock', recorded] },
  cancel: { target: '#task.cancelled', actions: recorded },
} as const;

const whenFinished = { link: conflict, unlink: conflict, addChild: {} };

const missedAPrompt = {
  target: '#task.blocked.forHuman',
  actions: [ended('blocked'), 'recordMissedPrompt'],
} as const;

const reportAfterMissedPrompt = {
  guard: and(['showsToken', 'missedAPrompt']),
  target: missedAPrompt.target,
  actions: [...missedAPrompt.actions, receipt('blocked')],
} as const;

const failed = { target: '#task.failed', actions: [ended('failed'), spend('failures')] } as const;
const lost = { target: '#task.lost', actions: ended('lost') } as const;
const recover = { target: '#task.todo', actions: ['clearBlock', spend('recoveries')] } as const;
const unblocked = ['approveMissedCall', 'clearBlock', 'refillBudgets', note('unblock'), recorded] as const;

/** A piece of work. The two kinds of block are different states, and one of them has no automatic way out. */
export const taskMachine = taskSetup.createMachine({
  id: 'task',
  description:
    'Parents and comments are kept in every state. A worker whose attempt is over is told that it is stale.',
  options: { maxIterations: 20 },
  context: ({ input }): TaskContext => ({
    spec: input,
    addedAt: 0,
    parents: [],
    waitingOn: [],
    children: [],
    attemptCount: 0,
    attempts: [],
    notes: [],
    spent: NOTHING_SPENT,
  }),
  initial: 'new',
  on: {
    link: [{ guard: 'isParent', ...duplicate }, { actions: ['addParents', recorded] }],
    unlink: [{ guard: 'isParent', actions: ['stopWaitingOnParent', recorded] }, duplicate],
    addChild: { actions: 'addChild' },
    parentDone: { actions: 'stopWaitingOnParent' },
    comment: [{ guard: 'notesAreFull', actions: receipt('full') }, { actions: [note('comment'), recorded] }],
    heartbeat: { actions: receipt('stale') },
    complete: lateReport,
    requestReview: lateReport,
    fail: lateReport,
    raiseHand: lateReport,
    workerEnded: { guard: 'isThisWorker', actions: 'forgetWorker' },
    windDownOver: { actions: 'forgetWorker' },
    block: conflict,
    unblock: conflict,
    accept: conflict,
    requestChanges: conflict,
    cancel: conflict,
    archive: conflict,
  },
  states: {
    new: {
      description: 'Left in the transaction that creates the task, so it is never stored.',
      on: {
        add: [
          { guard: 'isEarly', target: 'scheduled', actions: 'addParents' },
          { target: 'todo', actions: 'addParents' },
        ],
      },
    },

    scheduled: {
      initial: 'forItsTime',
      on: whileUnfinished,
      states: {
        forItsTime: { after: { itsTime: '#task.todo' } },
        rateLimited: { tags: 'movesByItself', after: { rateLimitWait: '#task.todo' } },
      },
    },

    todo: {
      description: 'The only way to ready. A cancelled parent is not done.',
      always: { guard: 'parentsAreDone', target: 'ready' },
      on: whileUnfinished,
    },

    ready: {
      initial: 'workerLingers',
      always: { guard: 'aParentIsNotDone', target: 'todo' },
      on: whileUnfinished,
      states: {
        workerLingers: {
          description: 'An earlier worker may still be at work, and a task never runs twice at once.',
          tags: 'movesByItself',
          always: { guard: 'noWorkerIsLeft', target: 'claimable' },
        },
        claimable: {
          tags: 'claimable',
          on: {
            claim: [
              { guard: 'hasJob', target: '#task.running.supervised', actions: ['beginAttempt', recorded] },
              { target: '#task.running.claimed', actions: ['beginAttempt', recorded] },
            ],
          },
        },
      },
    },

    running: {
      tags: 'movesByItself',
      initial: 'claimed',
      on: {
        complete: [
          reportAfterMissedPrompt,
          { guard: 'showsToken', target: 'done', actions: [ended('completed'), recorded] },
        ],
        requestReview: [
          reportAfterMissedPrompt,
          { guard: 'showsToken', target: 'review', actions: [ended('review'), recorded] },
        ],
        fail: [
          reportAfterMissedPrompt,
          { guard: 'showsToken', target: 'failed', actions: [...failed.actions, recorded] },
        ],
        raiseHand: {
          guard: 'showsToken',
          target: 'blocked.forHuman',
          actions: [ended('blocked'), 'recordBlock', recorded],
        },
        block: { target: 'blocked.forHuman', actions: [ended('blocked'), 'recordBlock', recorded] },
        cancel: { target: 'cancelled', actions: [ended('cancelled'), recorded] },
      },
      states: {
        claimed: {
          description: 'A caller works on it in its own process.',
          tags: 'owned',
          initial: 'leased',
          on: {
            heartbeat: { guard: 'showsToken', target: '.leased', actions: recorded },
            ownerProbed: { guard: 'claimerIsGone', ...failed },
            imported: lost,
          },
          states: {
            leased: { after: { lease: 'overdue' } },
            overdue: {
              description: 'A claimer that is seen to be alive keeps the task.',
              always: { guard: 'claimerHasNoProcess', ...lost },
              on: { ownerProbed: { guard: 'claimerCannotBeProbed', ...lost } },
            },
          },
        },
        supervised: {
          description:
            "A dispatcher's job works on it. The job has the lease, the time limit and the wedge timer.",
          on: {
            heartbeat: { guard: 'showsToken', actions: ['passOnHeartbeat', recorded] },
            workerEnded: { guard: 'isThisWorker', target: 'exited' },
          },
        },
        exited: {
          description: 'The worker has ended without a report.',
          always: [
            { guard: 'workerWasLost', ...lost },
            { guard: 'missedAPrompt', ...missedAPrompt },
            { guard: 'dispatcherStopped', target: '#task.todo', actions: ended('interrupted') },
            { guard: 'exitMeansReview', target: '#task.review', actions: ended('review') },
            { guard: 'exitMeansComplete', target: '#task.done', actions: ended('completed') },
            {
              guard: 'exitIsViolation',
              target: '#task.failed',
              actions: [ended('violation'), spend('violations')],
            },
            {
              guard: and(['wasRateLimited', 'mayWaitOutRateLimit']),
              target: '#task.scheduled.rateLimited',
              actions: [ended('rateLimited'), spend('rateLimits')],
            },
            { guard: 'wasRateLimited', target: '#task.blocked.breaker', actions: ended('rateLimited') },
            { guard: 'wasMisconfigured', target: '#task.blocked.breaker', actions: ended('failed') },
            failed,
          ],
        },
      },
    },

    lost: {
      description: 'Left at once. The attempt may still be running where nobody can check.',
      always: [
        { guard: 'boardReclaims', target: 'failed', actions: spend('failures') },
        { target: 'blocked.forHuman', actions: 'recordLoss' },
      ],
    },

    failed: {
      description: 'Left at once.',
      always: [{ guard: 'budgetIsSpent', target: 'blocked.breaker' }, { target: 'todo' }],
    },

    review: {
      description: 'No dispatcher touches it.',
      tags: 'needsHuman',
      entry: 'countHandover',
      on: {
        ...whileUnfinished,
        accept: [outdated, { target: 'done', actions: recorded }],
        requestChanges: [
          outdated,
          { target: 'todo', actions: ['refillBudgets', note('feedback'), recorded] },
        ],
      },
    },

    blocked: {
      initial: 'forHuman',
      on: {
        block: { target: '.forHuman', actions: ['recordBlock', recorded] },
        cancel: { target: 'cancelled', actions: ['clearBlock', recorded] },
        unblock: [
          outdated,
          { guard: 'approvesNothing', ...conflict },
          { guard: 'isEarly', target: 'scheduled', actions: unblocked },
          { target: 'todo', actions: unblocked },
        ],
      },
      states: {
        forHuman: {
          description: 'Sticky: no timer, restart, exit or finishing parent lifts it.',
          tags: 'needsHuman',
          entry: 'countHandover',
        },
        breaker: {
          description: 'It recovers by itself, for one trial attempt.',
          entry: 'recordTrip',
          initial: 'coolingDown',
          always: { guard: 'recoveriesAreSpent', target: 'escalated' },
          on: {
            parentDone: {
              guard: 'waitsOnThatParent',
              target: recover.target,
              actions: ['stopWaitingOnParent', ...recover.actions],
            },
          },
          states: {
            coolingDown: { tags: 'movesByItself', after: { coolDown: 'cooled' } },
            cooled: { always: { guard: 'parentsAreDone', ...recover } },
          },
        },
        escalated: {
          description: 'Sticky too: its recoveries are spent.',
          tags: 'needsHuman',
          entry: 'countHandover',
        },
      },
    },

    done: {
      tags: 'done',
      entry: 'tellChildren',
      on: {
        ...whenFinished,
        accept: [outdated, duplicate],
        archive: { target: 'archived.done', actions: recorded },
      },
    },
    cancelled: {
      on: {
        ...whenFinished,
        cancel: duplicate,
        archive: { target: 'archived.cancelled', actions: recorded },
      },
    },
    archived: {
      tags: 'finished',
      initial: 'done',
      on: { ...whenFinished, archive: duplicate },
      states: { done: { tags: 'done' }, cancelled: {} },
    },
  },
});
