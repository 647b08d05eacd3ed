import { and } from 'xstate';
import type { PromptContext, PromptReceiptStatus } from './protocol.js';
import { promptSetup } from './setup.js';

const receipt = (status: PromptReceiptStatus, reason?: string) =>
  ({ type: 'receipt', params: { status, reason } }) as const;

const remark = (reason: string, by?: string) => ({ type: 'remark', params: { by, reason } }) as const;

const recorded = receipt('recorded');
const duplicate = receipt('duplicate');
const conflict = receipt('conflict');
const expired = receipt('expired');
const cancelled = receipt('cancelled');
const stale = receipt('stale');
const otherRun = receipt('stale', 'That is not its latest run. Look at the call again.');
const stillRunning = receipt('running', 'Its runner may still be at work. Wait for it, or end it first.');

const needsReply = receipt('invalid', 'This is a question: reply to it, or deny it.');
const needsApproval = receipt('invalid', 'This is no question: approve or deny it.');
const cannotRemember = {
  type: 'receipt',
  params: ({ context: { request } }: { context: PromptContext }) => ({
    status: 'invalid' as const,
    reason:
      request.tool === undefined
        ? 'This prompt names no tool, so there is nothing to remember.'
        : request.rememberable === false
          ? 'Its asker wants an answer for this call alone, so it cannot be remembered.'
          : 'This prompt offers no command to remember for its project.',
  }),
} as const;
const badReply = {
  type: 'receipt',
  params: ({ context: { request } }: { context: PromptContext }) => ({
    status: 'invalid' as const,
    reason: request.choices
      ? `The reply must be one of: ${request.choices.join(', ')}.`
      : 'The reply is blank.',
  }),
} as const;

const remarkImport = remark('It was imported from another store, where it may have run, or may yet.');
const remarkInsisted = remark('The same request came again, for a human to answer in a new prompt.');
const remarkNoRetry = remark(
  'Another try was allowed but did not run. The outcome of the earlier one is still unknown.',
);

/** One request to a human and, for a guarded call, the one run that an approval buys. */
export const promptMachine = promptSetup.createMachine({
  id: 'prompt',
  description: 'An answer or a report that no state takes gets a receipt that says why, and changes nothing.',
  options: { maxIterations: 10 },
  context: ({ input }): PromptContext => ({ request: input, raisedAt: 0 }),
  initial: 'new',
  on: {
    approve: [{ guard: 'repeatsDecision', actions: duplicate }, { actions: conflict }],
    deny: { actions: conflict },
    reply: [{ guard: 'repeatsDecision', actions: duplicate }, { actions: conflict }],
    malformedAnswer: {
      actions: { type: 'receipt', params: ({ event }) => ({ status: 'invalid', reason: event.reason }) },
    },
    settle: [
      { guard: 'namesOtherRun', actions: otherRun },
      { guard: 'repeatsSettlement', actions: duplicate },
      { actions: receipt('conflict', 'Only a call whose outcome is unknown can be settled.') },
    ],
    renew: { actions: stale },
    adopt: { actions: stale },
    succeed: { actions: stale },
    fail: { actions: stale },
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
      description: 'Nobody is asked until the session has the conch, but an early answer counts.',
      tags: ['undecided', 'open'],
      after: { conchWait: { target: 'expired', actions: remark('The conch never came.', 'clock') } },
      exit: 'freeConch',
      on: {
        floorGiven: { target: 'pending', actions: 'markConch' },
        approve: [
          { guard: 'isQuestion', actions: needsReply },
          { guard: 'cannotBeRemembered', actions: cannotRemember },
          { guard: 'editIsDenied', target: 'denied', actions: 'refuseEdit' },
          { target: 'approved', actions: ['recordAnswer', 'rememberIfAsked', recorded] },
        ],
        deny: { target: 'denied', actions: ['recordAnswer', recorded] },
        reply: [
          { guard: 'isNoQuestion', actions: needsApproval },
          { guard: 'replyDoesNotFit', actions: badReply },
          { target: 'answered', actions: ['recordAnswer', recorded] },
        ],
        cancel: { target: 'cancelled', actions: ['remarkReason', recorded] },
      },
    },

    pending: {
      description: 'A human has been asked. The first answer that fits wins.',
      tags: ['undecided', 'awaitsAnswer', 'needsHuman', 'open'],
      after: { expiry: { target: 'expired', actions: remark('Nobody answered in time.', 'clock') } },
      exit: 'freeConch',
      on: {
        approve: [
          { guard: 'isQuestion', actions: needsReply },
          { guard: 'cannotBeRemembered', actions: cannotRemember },
          { guard: 'editIsDenied', target: 'denied', actions: 'refuseEdit' },
          { target: 'approved', actions: ['recordAnswer', 'rememberIfAsked', recorded] },
        ],
        deny: { target: 'denied', actions: ['recordAnswer', recorded] },
        reply: [
          { guard: 'isNoQuestion', actions: needsApproval },
          { guard: 'replyDoesNotFit', actions: badReply },
          { target: 'answered', actions: ['recordAnswer', recorded] },
        ],
        cancel: { target: 'cancelled', actions: ['remarkReason', recorded] },
      },
    },

    approved: {
      initial: 'recorded',
      states: {
        recorded: {
          description: "An ask's approval is final, unless its asker cannot take it. A guarded call goes on.",
          tags: 'finished',
          always: { guard: 'isGuardedCall', target: 'unclaimed' },
          on: {
            decline: { target: '#prompt.cancelled', actions: 'remarkReason' },
            forbid: { guard: 'wasEdited', target: '#prompt.denied', actions: 'overrule' },
            // An earlier asker may have acted on it, so it stays approved.
            insist: { guard: 'noHumanApproved', actions: stale },
          },
        },
        unclaimed: {
          description: 'The first runner to claim the call runs it. A deny rule can still stop it.',
          tags: ['claimable', 'open'],
          after: {
            lapse: { target: '#prompt.expired', actions: remark('The approval was never used.', 'clock') },
          },
          on: {
            claim: { target: '#prompt.running', actions: ['recordRunner', recorded] },
            forbid: { target: '#prompt.denied', actions: 'overrule' },
            insist: {
              guard: 'noHumanApproved',
              target: '#prompt.cancelled',
              actions: [remarkInsisted, stale],
            },
            cancel: { target: '#prompt.cancelled', actions: ['remarkReason', recorded] },
            imported: { target: '#prompt.unknown', actions: ['forgetRunner', remarkImport] },
          },
        },
        retryAllowed: {
          description: 'A human has allowed another try. If none runs, the outcome is unknown again.',
          tags: ['claimable', 'open'],
          after: { lapse: { target: '#prompt.unknown', actions: remarkNoRetry } },
          on: {
            claim: { target: '#prompt.running', actions: ['recordRunner', 'countRerun', recorded] },
            forbid: { target: '#prompt.unknown', actions: remarkNoRetry },
            cancel: { target: '#prompt.unknown', actions: remarkNoRetry },
            imported: { target: '#prompt.unknown', actions: remarkImport },
            // The runner of the earlier try may still report, as in `unknown`.
            renew: { guard: 'showsToken', target: '#prompt.running', actions: ['remarkReason', recorded] },
            stopped: { guard: 'showsToken', actions: 'dropProcess' },
            succeed: {
              guard: 'showsToken',
              target: '#prompt.succeeded',
              actions: ['remarkReason', recorded],
            },
            fail: { guard: 'showsToken', target: '#prompt.failed', actions: ['remarkReason', recorded] },
          },
        },
      },
    },

    running: {
      description: 'The claim is on disk before the function is called.',
      tags: 'owned',
      initial: 'leased',
      on: {
        succeed: { guard: 'showsToken', target: 'succeeded', actions: ['remarkReason', recorded] },
        fail: { guard: 'showsToken', target: 'failed', actions: ['remarkReason', recorded] },
        adopt: { guard: 'showsToken', actions: ['addProcess', recorded] },
        withdraw: [
          { guard: and(['showsToken', 'wasTriedBefore']), target: 'unknown', actions: remarkNoRetry },
          { guard: 'showsToken', target: 'cancelled', actions: ['remarkReason', recorded] },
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
        settle: [{ guard: 'namesOtherRun', actions: otherRun }, { actions: stillRunning }],
        imported: { target: 'unknown', actions: remarkImport },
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
      description: 'The call may or may not have taken effect. Only a human allows another try.',
      tags: 'needsHuman',
      entry: 'countUnknown',
      on: {
        // A runner's result is the truth about the call, however late it comes.
        succeed: { guard: 'showsToken', target: 'succeeded', actions: ['remarkReason', recorded] },
        fail: { guard: 'showsToken', target: 'failed', actions: ['remarkReason', recorded] },
        // A runner that was given up for lost shows that it is still at work.
        renew: { guard: 'showsToken', target: 'running', actions: ['remarkReason', recorded] },
        // Otherwise a runner whose process lives on would keep the call from being settled.
        stopped: { guard: 'showsToken', actions: 'dropProcess' },
        settle: [
          { guard: 'namesOtherRun', actions: otherRun },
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
      on: { approve: { actions: conflict }, deny: { actions: duplicate }, reply: { actions: conflict } },
    },
    expired: {
      tags: ['finished', 'renewable'],
      on: { approve: { actions: expired }, deny: { actions: expired }, reply: { actions: expired } },
    },
    cancelled: {
      tags: ['finished', 'vacated'],
      on: { approve: { actions: cancelled }, deny: { actions: cancelled }, reply: { actions: cancelled } },
    },
  },
});
