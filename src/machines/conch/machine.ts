import { and } from 'xstate';
import type { ConchReceiptStatus, LossCause } from './protocol.js';
import { conchSetup } from './setup.js';

const receipt = (status: ConchReceiptStatus) => ({ type: 'receipt', params: { status } }) as const;
const lost = (cause: LossCause) => ({ type: 'recordLoss', params: { cause } }) as const;

const recorded = receipt('recorded');
const acquired = receipt('acquired');
const queued = receipt('queued');
const skipped = receipt('skipped');
const full = receipt('full');
const stale = receipt('stale');
/** An operator's act that names a turn does nothing to any other. */
const tooLate = { guard: 'namesOtherTurn', actions: stale } as const;

/** The right to speak. One turn is live at a time, and nobody talks over a pending question. */
export const conchMachine = conchSetup.createMachine({
  id: 'conch',
  description: 'The queue is kept in every state. A holder whose turn is over is told that it is stale.',
  options: { maxIterations: 20 },
  context: { lastToken: 0, queue: [], losses: [] },
  initial: 'idle',
  on: {
    request: [{ guard: 'isFull', actions: full }, { actions: ['joinQueue', queued] }],
    enqueue: [{ guard: 'isFull', actions: full }, { actions: ['joinQueue', queued] }],
    promptQueued: [{ guard: 'isFull', actions: full }, { actions: ['joinQueue', queued] }],
    leave: { actions: 'removeParty' },
    returnTicket: [
      { guard: 'isTicket', actions: ['removeParty', recorded] },
      { actions: receipt('notFound') },
    ],
    promptEnded: { actions: 'removeParty' },
    ownerProbed: { guard: 'someoneIsGone', actions: 'removeParty' },
    give: [{ guard: 'isWaiter', actions: ['moveToFront', recorded] }, { actions: receipt('notFound') }],
    claim: { actions: stale },
    hold: { actions: stale },
    resume: { actions: stale },
    release: { actions: stale },
    adopt: { actions: stale },
    mark: { actions: stale },
    resolve: { actions: stale },
  },
  states: {
    idle: {
      description:
        'Every turn ends here, and the next waiter is promoted in the same step. On a floor shared with other programs, even the first to ask is queued.',
      entry: ['stopLongestTurn', 'endTurn'],
      always: { guard: 'someoneWaits', target: 'granted', actions: 'grantToFirst' },
      on: {
        request: [
          { guard: 'floorIsNotShared', target: 'active', actions: ['startTurn', acquired] },
          { guard: 'skips', actions: skipped },
        ],
        bump: [tooLate, { actions: receipt('idle') }],
        clear: [tooLate, { actions: receipt('idle') }],
      },
    },

    granted: {
      description: 'The floor is kept for the first in line, who has yet to take it.',
      tags: ['owned', 'claimable'],
      always: { guard: 'promptNeedsNoClaim', actions: 'giveFloorToQueuedPrompts' },
      after: { grantTime: { target: 'idle', actions: lost('unclaimed') } },
      on: {
        request: { guard: 'skips', actions: skipped },
        claim: { guard: 'mayClaim', target: 'active', actions: ['takeUpGrant', acquired] },
        postpone: { guard: 'isGrantee', target: 'granted', reenter: true },
        leave: { guard: 'isGrantee', target: 'idle', actions: 'removeParty' },
        returnTicket: { guard: and(['isGrantee', 'isTicket']), target: 'idle', actions: recorded },
        ownerProbed: { guard: 'granteeIsGone', target: 'idle' },
        promptClaim: { guard: and(['isGrantee', 'granteeIsPrompt']), actions: 'giveFloorToQueuedPrompts' },
        promptOpened: { guard: 'showsToken', target: 'awaitingHuman', actions: 'setMark' },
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
          tooLate,
          { guard: 'outsiderHasFloor', actions: receipt('idle') },
          { target: 'idle', actions: ['sendGranteeToBack', lost('bumped'), recorded] },
        ],
        clear: [
          tooLate,
          { guard: 'outsiderHasFloor', actions: receipt('idle') },
          { target: 'idle', actions: ['sendGranteeToBack', lost('cleared'), recorded] },
        ],
      },
    },

    active: {
      description: 'The holder speaks. Each acquire that has entered its turn is a speaker.',
      tags: 'owned',
      initial: 'leased',
      always: [
        { guard: 'noSpeakerIsLeft', target: 'idle', description: 'Released, or its process is gone.' },
        { guard: 'holderHasQueuedPrompts', actions: 'giveFloorToQueuedPrompts' },
        { guard: 'othersBeganToWait', actions: 'startLongestTurn' },
        { guard: 'othersStoppedWaiting', actions: 'stopLongestTurn' },
        { guard: 'everySpeakerHolds', target: 'held' },
      ],
      on: {
        request: [
          { guard: 'isFull', actions: full },
          { guard: 'showsToken', actions: ['addSpeaker', acquired] },
          { guard: 'skips', actions: skipped },
        ],
        hold: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
        resume: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
        release: { guard: 'isSpeaker', actions: ['removeParty', recorded] },
        adopt: { guard: 'isSpeaker', actions: ['addProcess', recorded] },
        mark: { guard: 'showsToken', target: 'awaitingHuman', actions: ['setMark', recorded] },
        promptQueued: [
          { guard: 'isFull', actions: full },
          { guard: 'promptBelongsToTurn', actions: 'giveFloorToPrompt' },
        ],
        promptOpened: { guard: 'showsToken', target: 'awaitingHuman', actions: 'setMark' },
        resolve: { guard: 'showsToken', actions: receipt('notAwaiting') },
        bump: [tooLate, { target: 'idle', actions: [lost('bumped'), recorded] }],
        clear: [tooLate, { target: 'idle', actions: [lost('cleared'), recorded] }],
        turnTooLong: { target: 'idle', actions: lost('tooLong'), description: 'Others have waited enough.' },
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
      always: [
        { guard: 'noSpeakerIsLeft', target: 'idle', description: 'Released, or its process is gone.' },
        { guard: 'othersBeganToWait', actions: 'startLongestTurn' },
        { guard: 'othersStoppedWaiting', actions: 'stopLongestTurn' },
        { guard: 'someoneSpeaks', target: 'active' },
      ],
      after: { holdTime: { target: 'idle', actions: lost('holdLapsed') } },
      on: {
        request: [
          { guard: 'isFull', actions: full },
          { guard: 'showsToken', actions: ['addSpeaker', acquired] },
          { guard: 'isOriginalHolder', actions: ['dropHoldingSpeakers', 'addSpeaker', acquired] },
          { guard: 'skips', actions: skipped },
        ],
        hold: { guard: 'isSpeaker', target: 'held', reenter: true, actions: recorded },
        resume: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
        release: { guard: 'isSpeaker', actions: ['removeParty', recorded] },
        adopt: { guard: 'isSpeaker', actions: ['addProcess', recorded] },
        mark: { guard: 'showsToken', target: 'awaitingHuman', actions: ['setMark', recorded] },
        promptQueued: [
          { guard: 'isFull', actions: full },
          { guard: 'promptBelongsToTurn', actions: 'giveFloorToPrompt' },
        ],
        promptOpened: { guard: 'showsToken', target: 'awaitingHuman', actions: 'setMark' },
        resolve: { guard: 'showsToken', actions: receipt('notAwaiting') },
        bump: [tooLate, { target: 'idle', actions: [lost('bumped'), recorded] }],
        clear: [tooLate, { target: 'idle', actions: [lost('cleared'), recorded] }],
        turnTooLong: { target: 'idle', actions: lost('tooLong'), description: 'Others have waited enough.' },
      },
    },

    awaitingHuman: {
      description:
        'Nobody else speaks, not even by skipping. A lapsed lease, a release or a death takes effect only when the wait is over. Acquires by the holder itself enter as guests, one at a time.',
      tags: ['owned', 'awaitsHuman'],
      entry: 'stopLongestTurn',
      always: [
        {
          guard: 'nobodyIsAwaited',
          target: 'active',
          actions: 'keepGuestOrHosts',
          description: 'The last mark is resolved, or its prompt has ended.',
        },
        { guard: 'nextGuestMayEnter', actions: ['dropHoldingSpeakers', 'admitNextGuest'] },
      ],
      after: { latestMark: { target: 'active', actions: ['removeEveryMark', 'keepGuestOrHosts'] } },
      on: {
        request: [
          { guard: 'isFull', actions: full },
          { guard: 'showsToken', actions: ['addSpeaker', acquired] },
          { guard: and(['isOriginalHolder', 'guestSpeaks']), actions: ['queueAsGuest', queued] },
          { guard: 'isOriginalHolder', actions: ['dropHoldingSpeakers', 'addGuest', acquired] },
        ],
        hold: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
        resume: { guard: 'isSpeaker', actions: ['noteHoldOrResume', recorded] },
        release: { guard: 'isSpeaker', actions: ['removeParty', recorded] },
        adopt: { guard: 'isSpeaker', actions: ['addProcess', recorded] },
        mark: { guard: 'showsToken', target: 'awaitingHuman', reenter: true, actions: ['setMark', recorded] },
        promptQueued: [
          { guard: 'isFull', actions: full },
          { guard: 'promptBelongsToTurn', actions: 'giveFloorToPrompt' },
        ],
        promptOpened: { guard: 'showsToken', target: 'awaitingHuman', reenter: true, actions: 'setMark' },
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
        bump: [tooLate, { actions: receipt('awaitingHuman') }],
        clear: [
          tooLate,
          { guard: 'isForced', target: 'idle', actions: [lost('cleared'), recorded] },
          { actions: receipt('awaitingHuman') },
        ],
      },
    },
  },
});
