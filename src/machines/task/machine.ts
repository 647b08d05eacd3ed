import { and, not } from 'xstate';
import type { AttemptOutcome, Spent, TaskContext, TaskReceiptStatus } from './protocol.js';
import { NOTHING_SPENT, taskSetup } from './setup.js';

const receipt = (status: TaskReceiptStatus) => ({ type: 'receipt', params: { status } }) as const;
const ended = (outcome: AttemptOutcome) => ({ type: 'endAttempt', params: { outcome } }) as const;
const rejected = (outcome: AttemptOutcome) => ({ type: 'rejectAttempt', params: { outcome } }) as const;
const spend = (budget: keyof Spent) => ({ type: 'spend', params: { budget } }) as const;

const recorded = receipt('recorded');
const conflict = receipt('conflict');
const duplicate = receipt('duplicate');
const blocked = receipt('blocked');
const stale = receipt('stale');
const forbidden = receipt('forbidden');

const failAttempt = [ended('failed'), spend('failures')] as const;
const blockOnMiss = [ended('blocked'), 'recordMissedPrompt'] as const;
const liftBlock = ['approveMissedCall', 'clearBlock', 'refillBudgets', 'countNote', recorded] as const;
const liftPause = ['resumeOthers', ...liftBlock] as const;

/** A piece of work on a board. A human's block stays until a human lifts it, and a breaker's recovers by itself. */
export const taskMachine = taskSetup.createMachine({
  id: 'task',
  description:
    'Parents and comments are kept in every state. A worker whose attempt is over is told that it is stale. An act that no state takes is a conflict, or is forbidden to its sender.',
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
    link: [
      { guard: 'isParent', actions: duplicate },
      { guard: 'mayLink', actions: ['addParents', recorded] },
      { actions: forbidden },
    ],
    unlink: [
      { guard: and(['isFromHuman', 'isParent']), actions: ['stopWaitingOnParent', recorded] },
      { guard: 'isFromHuman', actions: duplicate },
      { actions: forbidden },
    ],
    addChildren: { actions: 'addChildren' },
    parentDone: { actions: 'stopWaitingOnParent' },
    comment: [{ guard: 'notesAreFull', actions: receipt('full') }, { actions: ['countNote', recorded] }],
    heartbeat: { actions: stale },
    record: [
      { guard: 'showsEndedToken', actions: ['amendAttempt', recorded] },
      { guard: 'showsToken', actions: ['amendClaim', recorded] },
      { actions: stale },
    ],
    complete: [{ guard: 'claimerHasStopped', actions: ['forgetWorker', stale] }, { actions: stale }],
    requestReview: [{ guard: 'claimerHasStopped', actions: ['forgetWorker', stale] }, { actions: stale }],
    fail: [{ guard: 'claimerHasStopped', actions: ['forgetWorker', stale] }, { actions: stale }],
    raiseHand: [{ guard: 'claimerHasStopped', actions: ['forgetWorker', stale] }, { actions: stale }],
    pause: [{ guard: 'claimerHasStopped', actions: ['forgetWorker', stale] }, { actions: stale }],
    cannotWork: { actions: stale },
    workerEnded: { guard: 'isThisWorker', actions: 'forgetWorker' },
    windDownOver: { actions: 'forgetWorker' },
    block: [{ guard: 'mayStop', actions: conflict }, { actions: forbidden }],
    unblock: [{ guard: 'isFromHuman', actions: conflict }, { actions: forbidden }],
    accept: [{ guard: 'isFromHuman', actions: conflict }, { actions: forbidden }],
    requestChanges: [{ guard: 'isFromHuman', actions: conflict }, { actions: forbidden }],
    cancel: [{ guard: 'mayStop', actions: conflict }, { actions: forbidden }],
    archive: [{ guard: 'isFromHuman', actions: conflict }, { actions: forbidden }],
    merge: [{ guard: 'isFromHuman', actions: conflict }, { actions: forbidden }],
  },
  states: {
    new: {
      description: 'Left in the transaction that creates the task, so it is never stored.',
      on: {
        add: [
          { guard: 'isEarly', target: 'scheduled', actions: ['recordOrigin', 'addParents'] },
          { target: 'todo', actions: ['recordOrigin', 'addParents'] },
        ],
      },
    },

    scheduled: {
      initial: 'forItsTime',
      on: {
        block: { guard: 'mayBlock', target: 'blocked.forHuman', actions: ['recordBlock', recorded] },
        cancel: { guard: 'mayStop', target: 'cancelled', actions: recorded },
      },
      states: {
        forItsTime: { after: { itsTime: '#task.todo' } },
        rateLimited: { tags: 'movesByItself', after: { rateLimitWait: '#task.todo' } },
        paused: {
          description:
            'Its agent has met a usage limit, and is given no other task. That spends no budget, and after a day in all it comes to a human.',
          tags: ['pausesAgent', 'movesByItself'],
          after: {
            wait: [{ guard: 'pausedForADay', target: '#task.blocked.paused' }, { target: '#task.todo' }],
          },
          on: {
            unblock: {
              guard: and(['mayDecide', not('approvesNothing')]),
              target: '#task.todo',
              actions: liftPause,
            },
            resume: { target: '#task.todo', actions: 'forgetPause' },
          },
        },
      },
    },

    todo: {
      description: 'The task waits for its parents to be done. A cancelled parent is not done.',
      always: { guard: 'parentsAreDone', target: 'ready' },
      on: {
        block: { guard: 'mayBlock', target: 'blocked.forHuman', actions: ['recordBlock', recorded] },
        cancel: { guard: 'mayStop', target: 'cancelled', actions: recorded },
      },
    },

    ready: {
      initial: 'workerLingers',
      always: { guard: 'aParentIsNotDone', target: 'todo' },
      on: {
        block: { guard: 'mayBlock', target: 'blocked.forHuman', actions: ['recordBlock', recorded] },
        cancel: { guard: 'mayStop', target: 'cancelled', actions: recorded },
      },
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
      initial: 'claimed',
      on: {
        complete: [
          { guard: 'reportsMissedPrompt', target: 'blocked.forHuman', actions: [...blockOnMiss, blocked] },
          { guard: 'showsToken', target: '.finished', actions: [ended('completed'), recorded] },
        ],
        requestReview: [
          { guard: 'reportsMissedPrompt', target: 'blocked.forHuman', actions: [...blockOnMiss, blocked] },
          { guard: 'showsToken', target: '.finished', actions: [ended('review'), recorded] },
        ],
        fail: [
          { guard: 'reportsMissedPrompt', target: 'blocked.forHuman', actions: [...blockOnMiss, blocked] },
          { guard: 'showsToken', target: 'failed', actions: [...failAttempt, recorded] },
        ],
        pause: [
          { guard: 'reportsMissedPrompt', target: 'blocked.forHuman', actions: [...blockOnMiss, blocked] },
          {
            guard: 'showsToken',
            target: 'scheduled.paused',
            actions: ['beginPause', ended('paused'), recorded],
          },
        ],
        raiseHand: {
          guard: 'showsToken',
          target: 'blocked.forHuman',
          actions: [ended('blocked'), 'recordBlock', recorded],
        },
        block: [
          {
            guard: 'isFromItsWorker',
            target: 'blocked.forHuman',
            actions: [ended('blocked'), 'recordBlock', recorded],
          },
          {
            guard: 'mayBlock',
            target: 'blocked.forHuman',
            actions: [ended('blocked'), 'stopJob', 'recordBlock', recorded],
          },
        ],
        cancel: { guard: 'mayStop', target: 'cancelled', actions: [ended('cancelled'), 'stopJob', recorded] },
      },
      states: {
        claimed: {
          description: 'A caller works on the task in its own process.',
          tags: ['owned', 'movesByItself'],
          initial: 'leased',
          on: {
            heartbeat: { guard: 'showsToken', target: '.leased', actions: recorded },
            ownerProbed: { guard: 'claimerIsGone', target: '#task.failed', actions: failAttempt },
            imported: { target: '#task.lost', actions: ended('lost') },
          },
          states: {
            leased: { after: { lease: 'overdue' } },
            overdue: {
              description: 'A claimer that is seen to be alive keeps the task.',
              always: { guard: 'claimerHasNoProcess', target: '#task.lost', actions: ended('lost') },
              on: {
                ownerProbed: { guard: 'claimerCannotBeProbed', target: '#task.lost', actions: ended('lost') },
              },
            },
          },
        },
        supervised: {
          description:
            "A dispatcher's job works on the task. The job has the lease, the time limit and the wedge timer.",
          tags: 'movesByItself',
          on: {
            heartbeat: { guard: 'showsToken', actions: ['passOnHeartbeat', recorded] },
            cannotWork: { guard: 'showsToken', actions: ['stopUnusableWorker', recorded] },
            workerEnded: { guard: 'isThisWorker', target: 'exited' },
          },
        },
        exited: {
          description: 'The worker has ended without a report.',
          always: [
            { guard: 'workerWasLost', target: '#task.lost', actions: ended('lost') },
            { guard: 'missedAPrompt', target: '#task.blocked.forHuman', actions: blockOnMiss },
            { guard: 'dispatcherStopped', target: '#task.todo', actions: ended('interrupted') },
            { guard: 'exitMeansReview', target: 'finished', actions: ended('review') },
            { guard: 'exitMeansComplete', target: 'finished', actions: ended('completed') },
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
            { target: '#task.failed', actions: failAttempt },
          ],
        },
        finished: {
          description: 'Left at once. The attempt has ended well.',
          always: [{ guard: 'needsChecking', target: 'checking' }, { target: 'passed' }],
        },
        checking: {
          description:
            "The attempt is over. A dispatcher commits its work to the task's branch, and runs the check.",
          initial: 'workerLingers',
          on: {
            complete: { actions: stale },
            requestReview: { actions: stale },
            fail: { actions: stale },
            raiseHand: { actions: stale },
            pause: { actions: stale },
            block: [
              {
                guard: 'mayBlock',
                target: '#task.blocked.forHuman',
                actions: ['stopJob', 'recordBlock', recorded],
              },
              { guard: 'mayStop', actions: conflict },
              { actions: forbidden },
            ],
            cancel: { guard: 'mayStop', target: '#task.cancelled', actions: ['stopJob', recorded] },
          },
          states: {
            workerLingers: {
              description: 'Until it has exited, the worker may still write.',
              tags: 'movesByItself',
              always: { guard: 'noWorkerIsLeft', target: 'due' },
            },
            due: {
              tags: 'checkable',
              on: { beginCheck: { target: 'underWay', actions: 'beginCheck' } },
            },
            underWay: {
              tags: 'movesByItself',
              on: {
                workSaved: { guard: 'isThisWorker', actions: 'recordWork' },
                workLeftBehind: {
                  guard: 'isThisWorker',
                  target: '#task.blocked.forHuman',
                  actions: [rejected('blocked'), 'recordBlock'],
                },
                workerEnded: { guard: 'isThisWorker', target: 'ended', actions: 'forgetWorker' },
              },
            },
            ended: {
              description: 'Left at once.',
              always: [
                { guard: 'workerWasLost', target: '#task.lost' },
                { guard: 'dispatcherStopped', target: 'due' },
                { guard: 'checkPassed', target: '#task.running.passed' },
                { target: '#task.failed', actions: [rejected('failed'), spend('failures')] },
              ],
            },
          },
        },
        passed: {
          description: 'Left at once.',
          always: [{ guard: 'needsReview', target: '#task.review' }, { target: '#task.done' }],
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
      description: 'The work waits for a human to accept it or ask for changes.',
      tags: 'needsHuman',
      entry: 'countHandover',
      on: {
        block: { guard: 'mayBlock', target: 'blocked.forHuman', actions: ['recordBlock', recorded] },
        cancel: { guard: 'mayStop', target: 'cancelled', actions: recorded },
        accept: { guard: and(['mayDecide', 'sawTheTip']), target: 'done', actions: ['recordWork', recorded] },
        requestChanges: {
          guard: 'mayDecide',
          target: 'todo',
          actions: ['recordReviewed', 'refillBudgets', 'countNote', recorded],
        },
      },
    },

    blocked: {
      initial: 'forHuman',
      on: {
        block: { guard: 'mayBlock', target: '.forHuman', actions: ['recordBlock', recorded] },
        cancel: { guard: 'mayStop', target: 'cancelled', actions: ['clearBlock', recorded] },
        unblock: [
          { guard: and(['mayDecide', 'approvesNothing']), actions: conflict },
          { guard: and(['mayDecide', 'isEarly']), target: 'scheduled', actions: liftBlock },
          { guard: 'mayDecide', target: 'todo', actions: liftBlock },
        ],
      },
      states: {
        forHuman: {
          description: 'Only a human lifts this block: no timer, restart, exit or finished parent does.',
          tags: 'needsHuman',
          entry: 'countHandover',
        },
        breaker: {
          description: 'Too many attempts failed. The task recovers by itself, for one trial attempt.',
          entry: 'recordTrip',
          initial: 'coolingDown',
          always: { guard: 'recoveriesAreSpent', target: 'escalated' },
          on: {
            parentDone: {
              guard: 'waitsOnThatParent',
              target: '#task.todo',
              actions: ['stopWaitingOnParent', 'clearBlock', spend('recoveries')],
            },
          },
          states: {
            coolingDown: { tags: 'movesByItself', after: { coolDown: 'cooled' } },
            cooled: {
              always: {
                guard: 'parentsAreDone',
                target: '#task.todo',
                actions: ['clearBlock', spend('recoveries')],
              },
            },
          },
        },
        paused: {
          description: 'Usage limits have held it for a day. Its agent stays paused.',
          tags: ['pausesAgent', 'needsHuman'],
          entry: ['recordLongPause', 'countHandover'],
          initial: 'untilUnblocked',
          on: {
            unblock: {
              guard: and(['mayDecide', not('approvesNothing')]),
              target: '#task.todo',
              actions: liftPause,
            },
            resume: { target: '#task.todo', actions: ['clearBlock', 'forgetPause'] },
          },
          states: {
            untilUnblocked: { always: { guard: 'limitWillReset', target: 'untilReset' } },
            untilReset: {
              description: 'Only the pause that used up the day gets here, so this way out is taken once.',
              after: { limitReset: { target: '#task.todo', actions: 'clearBlock' } },
            },
          },
        },
        escalated: {
          description: 'The recoveries are spent, so only a human lifts this block.',
          tags: 'needsHuman',
          entry: 'countHandover',
        },
      },
    },

    done: {
      tags: 'done',
      entry: 'tellChildren',
      initial: 'atRest',
      on: {
        link: { actions: conflict },
        unlink: { actions: conflict },
        addChildren: {},
        accept: { guard: 'mayDecide', actions: duplicate },
        merged: { guard: 'isFromHuman', actions: ['recordMerge', recorded] },
      },
      states: {
        atRest: {
          on: {
            archive: { guard: 'isFromHuman', target: '#task.archived.done', actions: recorded },
            merge: { guard: 'isFromHuman', target: 'merging', actions: ['beginMerge', recorded] },
          },
        },
        merging: {
          description: "A human's process merges its work. No other merge or archive comes between.",
          tags: 'owned',
          initial: 'leased',
          exit: 'forgetMerge',
          on: {
            mergeEnded: { guard: 'isThisMerge', target: 'atRest' },
            ownerProbed: { guard: 'mergerIsGone', target: 'atRest', actions: 'recordCutShort' },
            imported: { target: 'atRest', actions: 'recordCutShort' },
          },
          states: {
            leased: { after: { mergeLease: 'overdue' } },
            overdue: {
              description: 'A process that is seen to be alive goes on merging.',
              on: {
                ownerProbed: {
                  guard: 'mergerCannotBeProbed',
                  target: '#task.done.atRest',
                  actions: 'recordCutShort',
                },
              },
            },
          },
        },
      },
    },
    cancelled: {
      on: {
        link: { actions: conflict },
        unlink: { actions: conflict },
        addChildren: {},
        cancel: { guard: 'mayStop', actions: duplicate },
        archive: { guard: 'isFromHuman', target: 'archived.cancelled', actions: recorded },
      },
    },
    archived: {
      tags: 'finished',
      initial: 'done',
      on: {
        link: { actions: conflict },
        unlink: { actions: conflict },
        addChildren: {},
        archive: { guard: 'isFromHuman', actions: duplicate },
      },
      states: {
        done: {
          tags: 'done',
          on: {
            merge: { guard: 'isFromHuman', actions: recorded },
            merged: { guard: 'isFromHuman', actions: ['recordMerge', recorded] },
          },
        },
        cancelled: {},
      },
    },
  },
});
