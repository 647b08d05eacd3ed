import { and } from 'xstate';
import type { PromptContext, PromptReceiptStatus } from './protocol.js';
import { promptSetup } from './setup.js';

const receipt = (status: PromptReceiptStatus, reason?: string) =>
  ({ type: 'receipt', params: { status, reason } }) as const;

const remark = (reason: string, by?: string) => ({ type: 'remark', params: { by, reason } }) as const;

const recorded = receipt('recorded');

const everyAnswerGets = (status: PromptReceiptStatus) => {
  const refusal = { actions: receipt(status) };
  return { approve: refusal, deny: refusal, reply: refusal };
};

const lateAnswer = [
  { guard: 'repeatsDecision', actions: receipt('duplicate') },
  { actions: receipt('conflict') },
] as const;

const cancel = { target: '#prompt.cancelled', actions: ['remarkReason', recorded] } as const;

/** A runner's result is the truth about the call, however late it comes. */
const results = {
  succeed: { guard: 'showsToken', target: '#prompt.succeeded', actions: ['remarkReason', recorded] },
  fail: { guard: 'showsToken', target: '#prompt.failed', actions: ['remarkReason', recorded] },
} as const;

const claim = { target: '#prompt.running', actions: ['recordRunner', recorded] } as const;

/** A runner that was given up for lost shows that it is still at work. */
const resume = {
  guard: 'showsToken',
  target: '#prompt.running',
  actions: ['remarkReason', recorded],
} as const;

/** Unless this is noted, a runner whose process lives on would keep the call from being settled. */
const noteStop = { guard: 'showsToken', actions: 'dropProcess' } as const;

const backToUnknown = {
  target: '#prompt.unknown',
  actions: remark(
    'Another try was allowed but did not run. The outcome of the earlier one is still unknown.',
  ),
} as const;

const imported = {
  target: '#prompt.unknown',
  actions: remark('It was imported from another store, where it may have run, or may yet.'),
} as const;

const stillRunning = receipt('running', 'Its runner may still be at work. Wait for it, or end it first.');

const stale = { actions: receipt('stale') };

const whileUndecided = {
  approve: [
    {
      guard: 'isQuestion',
      actions: receipt('invalid', 'This is a question: reply to it, or deny it.'),
    },
    {
      guard: 'remembersNoTool',
      actions: receipt('invalid', 'This prompt names no tool, so there is nothing to remember.'),
    },
    { target: 'approved', actions: ['recordAnswer', 'rememberIfAsked', recorded] },
  ],
  deny: { target: 'denied', actions: ['recordAnswer', recorded] },
  reply: [
    { guard: 'isNoQuestion', actions: receipt('invalid', 'This is no question: approve or deny it.') },
    {
      guard: 'replyDoesNotFit',
      actions: {
        type: 'receipt',
        params: ({ context: { request } }: { context: PromptContext }) => ({
          status: 'invalid' as const,
          reason: request.choices
            ? `The reply must be one of: ${request.choices.join(', ')}.`
            : 'The reply is blank.',
        }),
      },
    },
    { target: 'answered', actions: ['recordAnswer', recorded] },
  ],
  cancel,
} as const;

/** One request to a human and, for a guarded call, the one run that an approval buys. */
export const promptMachine = promptSetup.createMachine({
  id: 'prompt',
  description: 'An answer or a report that no state takes gets a receipt that says why, and changes nothing.',
  options: { maxIterations: 10 },
  context: ({ input }): PromptContext => ({ request: input, raisedAt: 0 }),
  initial: 'new',
  on: {
    approve: lateAnswer,
    deny: { actions: receipt('conflict') },
    reply: lateAnswer,
    malformedAnswer: {
      actions: { type: 'receipt', params: ({ event }) => ({ status: 'invalid', reason: event.reason }) },
    },
    settle: [
      { guard: 'repeatsSettlement', actions: receipt('duplicate') },
      { actions: receipt('conflict', 'Only a call whose outcome is unknown can be settled.') },
    ],
    renew: stale,
    adopt: stale,
    succeed: stale,
    fail: stale,
  },
  states: {
    new: {
      description: 'Left in the transaction that creates the prompt, so it is never stored.',
      exit: 'recordRaise',
      on: {
        raise: [
          { guard: 'policyDenies', target: 'denied', actions: 'recordRuling' },
          { guard: 'policyAllows', target: 'approved', actions: 'recordRuling' },
          { guard: 'nobodyToAsk', target: 'denied', actions: 'recordNobodyToAsk' },
          { guard: 'namesConch', target: 'queued', actions: 'askForConch' },
          { target: 'pending' },
        ],
      },
    },

    queued: {
      description:
        'Its session does not have the floor yet, so nobody has been asked. It can still be answered.',
      tags: ['undecided', 'open'],
      after: { conchWait: { target: 'expired', actions: remark('The conch never came.', 'clock') } },
      exit: 'freeConch',
      on: { floorGiven: { target: 'pending', actions: 'markConch' }, ...whileUndecided },
    },

    pending: {
      description: 'A human has been asked. The first answer that fits wins.',
      tags: ['undecided', 'awaitsAnswer', 'needsHuman', 'open'],
      after: { expiry: { target: 'expired', actions: remark('Nobody answered in time.', 'clock') } },
      exit: 'freeConch',
      on: whileUndecided,
    },

    approved: {
      initial: 'recorded',
      states: {
        recorded: {
          description: "An ask's approval is final. A guarded call goes on.",
          tags: 'finished',
          always: { guard: 'isGuardedCall', target: 'unclaimed' },
        },
        unclaimed: {
          description: 'The first runner to claim it runs it. A deny rule can still stop it.',
          tags: ['claimable', 'open'],
          after: {
            lapse: { target: '#prompt.expired', actions: remark('The approval was never used.', 'clock') },
          },
          on: {
            claim,
            forbid: {
              target: '#prompt.denied',
              actions: { type: 'remark', params: ({ event }) => ({ by: 'rule', reason: event.reason }) },
            },
            cancel,
            imported: { target: imported.target, actions: ['forgetRunner', imported.actions] },
          },
        },
        retryAllowed: {
          description: 'Unless it runs again, the outcome is as unknown as before.',
          tags: ['claimable', 'open'],
          after: { lapse: backToUnknown },
          on: {
            claim,
            forbid: backToUnknown,
            cancel: backToUnknown,
            imported,
            renew: resume,
            stopped: noteStop,
            ...results,
          },
        },
      },
    },

    running: {
      description: 'The claim is on disk before the function is called.',
      tags: 'owned',
      initial: 'leased',
      on: {
        ...results,
        adopt: { guard: 'showsToken', actions: ['addProcess', recorded] },
        withdraw: [
          { guard: and(['showsToken', 'wasTriedBefore']), ...backToUnknown },
          { guard: 'showsToken', ...cancel },
        ],
        unclaim: [
          { guard: and(['showsToken', 'wasTriedBefore']), target: 'approved.retryAllowed' },
          { guard: 'showsToken', target: 'approved.unclaimed' },
        ],
        interrupt: { guard: 'showsToken', target: 'unknown', actions: 'remarkReason' },
        stopped: { guard: 'showsToken', target: 'unknown', actions: ['dropProcess', 'remarkReason'] },
        ownerProbed: {
          guard: 'runnerIsGone',
          target: 'unknown',
          actions: remark('Its runner died before it reported a result.'),
        },
        settle: { actions: stillRunning },
        imported,
      },
      states: {
        leased: {
          after: { lease: 'overdue' },
          on: { renew: { guard: 'showsToken', target: 'leased', reenter: true, actions: recorded } },
        },
        overdue: {
          description: 'A runner that is seen to be alive keeps the call: laptops sleep.',
          on: {
            renew: { guard: 'showsToken', target: 'leased', actions: recorded },
            ownerProbed: {
              guard: 'runnerCannotBeProbed',
              target: '#prompt.unknown',
              actions: remark('Its runner cannot be checked from here, and let the lease lapse.'),
            },
          },
        },
      },
    },

    unknown: {
      description: 'It may or may not have taken effect. Only a human allows another try.',
      tags: 'needsHuman',
      entry: 'countUnknown',
      on: {
        ...results,
        renew: resume,
        stopped: noteStop,
        settle: [
          { guard: 'runnerMayBeAlive', actions: stillRunning },
          { guard: 'settlesAsDone', target: 'succeeded', actions: ['recordSettlement', recorded] },
          { target: 'approved.retryAllowed', actions: ['recordSettlement', recorded] },
        ],
      },
    },

    succeeded: { tags: 'finished' },
    failed: { tags: 'finished' },
    answered: { tags: 'finished' },
    denied: {
      tags: 'finished',
      on: { ...everyAnswerGets('conflict'), deny: { actions: receipt('duplicate') } },
    },
    expired: { tags: ['finished', 'renewable'], on: everyAnswerGets('expired') },
    cancelled: { tags: ['finished', 'vacated'], on: everyAnswerGets('cancelled') },
  },
});
