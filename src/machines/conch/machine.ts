import { and } from 'xstate';
import type { ConchReceiptStatus, LossCause } from './protocol.js';
import { conchSetup } from './setup.js';

const receipt = (status: ConchReceiptStatus) => ({ type: 'receipt', params: { status } }) as const;
const lost = (cause: LossCause) => ({ type: 'recordLoss', params: { cause } }) as const;

const recorded = receipt('recorded');
const acquired = receipt('acquired');
const stale = { actions: receipt('stale') };

const refuseIfFull = { guard: 'isFull', actions: receipt('full') } as const;
const joinQueue = { actions: ['joinQueue', receipt('queued')] } as const;
const skip = { guard: 'skips', actions: receipt('skipped') } as const;
const noTurnOfOurs = { guard: 'outsiderHasFloor', actions: receipt('idle') } as const;
const reenter = { guard: 'showsToken', actions: ['addSpeaker', acquired] } as const;
const resumeAsHolder = {
  guard: 'isOriginalHolder',
  actions: ['dropHoldingSpeakers', 'addSpeaker', acquired],
} as const;

const setMark = { guard: 'showsToken', target: 'awaitingHuman', reenter: true } as const;

/** What a holder can do for as long as its turn lasts. */
const holderActs = {
  hold: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
  resume: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
  release: { guard: 'isSpeaker', actions: ['removeParty', recorded] },
  adopt: { guard: 'isSpeaker', actions: ['addProcess', recorded] },
  mark: { ...setMark, actions: ['setMark', recorded] },
  promptQueued: [refuseIfFull, { guard: 'promptBelongsToTurn', actions: 'giveFloorToPrompt' }],
  promptOpened: { ...setMark, actions: 'setMark' },
} as const;

/** What can end a turn, or is told that no human is awaited, while none is. */
const unlessAwaiting = {
  resolve: { guard: 'showsToken', actions: receipt('notAwaiting') },
  bump: { guard: 'bumpsThisTurn', target: 'idle', actions: [lost('bumped'), recorded] },
  clear: { target: 'idle', actions: [lost('cleared'), recorded] },
  turnTooLong: { target: 'idle', actions: lost('tooLong'), description: 'Others have waited enough.' },
} as const;

const endWithLastSpeaker = {
  guard: 'noSpeakerIsLeft',
  target: 'idle',
  description: 'Released, or its process is gone.',
} as const;

const timeTurnWhileOthersWait = [
  { guard: 'othersBeganToWait', actions: 'startLongestTurn' },
  { guard: 'othersStoppedWaiting', actions: 'stopLongestTurn' },
] as const;

/** The right to speak. One turn is live at a time, and nobody talks over a pending question. */
export const conchMachine = conchSetup.createMachine({
  id: 'conch',
  description: 'The queue is kept in every state. A holder whose turn is over is told that it is stale.',
  options: { maxIterations: 20 },
  context: { lastToken: 0, queue: [], losses: [] },
  initial: 'idle',
  on: {
    request: [refuseIfFull, joinQueue],
    enqueue: [refuseIfFull, joinQueue],
    promptQueued: [refuseIfFull, joinQueue],
    leave: { actions: 'removeParty' },
    returnTicket: [
      { guard: 'isTicket', actions: ['removeParty', recorded] },
      { actions: receipt('notFound') },
    ],
    promptEnded: { actions: 'removeParty' },
    ownerProbed: { guard: 'someoneIsGone', actions: 'removeParty' },
    give: [{ guard: 'isWaiter', actions: ['moveToFront', recorded] }, { actions: receipt('notFound') }],
    claim: stale,
    hold: stale,
    resume: stale,
    release: stale,
    adopt: stale,
    mark: stale,
    resolve: stale,
    bump: stale,
  },
  states: {
    idle: {
      description:
        'Every turn ends here, and the next waiter is promoted in the same step. On a floor shared with other programs, even the first to ask is queued.',
      entry: ['stopLongestTurn', 'endTurn'],
      always: { guard: 'someoneWaits', target: 'granted', actions: 'grantToFirst' },
      on: {
        request: [{ guard: 'floorIsOursAlone', target: 'active', actions: ['startTurn', acquired] }, skip],
        bump: { actions: receipt('idle') },
        clear: { actions: receipt('idle') },
      },
    },

    granted: {
      description: 'The floor is kept for the first in line, who has yet to take it.',
      tags: ['owned', 'claimable'],
      always: { guard: 'promptNeedsNoClaim', actions: 'giveFloorToQueuedPrompts' },
      after: { grantTime: { target: 'idle', actions: lost('unclaimed') } },
      on: {
        request: skip,
        claim: { guard: 'mayClaim', target: 'active', actions: ['takeUpGrant', acquired] },
        postpone: { guard: 'isGrantee', target: 'granted', reenter: true },
        leave: { guard: 'isGrantee', target: 'idle', actions: 'removeParty' },
        returnTicket: { guard: and(['isGrantee', 'isTicket']), target: 'idle', actions: recorded },
        ownerProbed: { guard: 'granteeIsGone', target: 'idle' },
        promptClaim: { guard: and(['isGrantee', 'granteeIsPrompt']), actions: 'giveFloorToQueuedPrompts' },
        promptOpened: holderActs.promptOpened,
        promptEnded: { guard: 'granteePromptEnded', target: 'idle', actions: 'removeParty' },
        give: [
          { guard: and(['outsiderHasFloor', 'namesGrantee']), actions: recorded },
          {
            guard: and(['outsiderHasFloor', 'isWaiter']),
            target: 'idle',
            actions: ['putGranteeFirst', 'moveToFront', recorded],
          },
        ],
        bump: [
          noTurnOfOurs,
          { ...unlessAwaiting.bump, actions: ['sendGranteeToBack', lost('bumped'), recorded] },
        ],
        clear: [noTurnOfOurs, { target: 'idle', actions: ['sendGranteeToBack', lost('cleared'), recorded] }],
      },
    },

    active: {
      description: 'The holder speaks. Each acquire that has entered its turn is a speaker.',
      tags: 'owned',
      initial: 'leased',
      always: [
        endWithLastSpeaker,
        { guard: 'holderHasQueuedPrompts', actions: 'giveFloorToQueuedPrompts' },
        ...timeTurnWhileOthersWait,
        { guard: 'everySpeakerHolds', target: 'held' },
      ],
      on: {
        request: [refuseIfFull, reenter, skip],
        ...holderActs,
        ...unlessAwaiting,
        renew: { guard: 'isSpeaker', target: '.leased' },
      },
      states: {
        leased: { after: { remoteLease: 'overdue' } },
        overdue: {
          description: 'A holder that is seen to be alive has the rest of its lease.',
          after: { restOfLease: { target: '#conch.idle', actions: lost('leaseOver') } },
          on: {
            ownerProbed: {
              guard: 'speakerCannotBeProbed',
              target: '#conch.idle',
              actions: lost('leaseOver'),
            },
          },
        },
      },
    },

    held: {
      description: 'The holder is silent between utterances, and may resume at once.',
      tags: 'owned',
      always: [endWithLastSpeaker, ...timeTurnWhileOthersWait, { guard: 'someoneSpeaks', target: 'active' }],
      after: { holdTime: { target: 'idle', actions: lost('holdLapsed') } },
      on: {
        request: [refuseIfFull, reenter, resumeAsHolder, skip],
        ...holderActs,
        hold: { guard: 'isSpeaker', target: 'held', reenter: true, actions: recorded },
        ...unlessAwaiting,
      },
    },

    awaitingHuman: {
      description:
        'Nobody else speaks, not even by skipping. No lease, release or death ends it: those take effect after it.',
      tags: ['owned', 'awaitsHuman'],
      entry: 'stopLongestTurn',
      always: {
        guard: 'nobodyIsAwaited',
        target: 'active',
        description: 'The last mark is resolved, or its prompt has ended.',
      },
      after: { latestMark: { target: 'active', actions: 'removeEveryMark' } },
      on: {
        request: [refuseIfFull, reenter, resumeAsHolder],
        ...holderActs,
        resolve: [
          {
            guard: 'resolvesOwnMark',
            target: 'awaitingHuman',
            reenter: true,
            actions: ['removeMark', recorded],
          },
          { guard: 'showsToken', actions: receipt('awaitingHuman') },
        ],
        promptEnded: { guard: 'showsToken', target: 'awaitingHuman', reenter: true, actions: 'removeMark' },
        bump: { actions: receipt('awaitingHuman') },
        clear: [
          { guard: 'isForced', target: 'idle', actions: [lost('cleared'), recorded] },
          { actions: receipt('awaitingHuman') },
        ],
      },
    },
  },
});
