import { and, not } from 'xstate';
import type { Answer, PromptContext, PromptReceiptStatus } from './protocol.js';
import { promptSetup } from './setup.js';
import { isForThisCallAlone } from './terms.js';
import { withTermsOf } from './votes.js';

const receipt = (status: PromptReceiptStatus, reason?: string) =>
  ({ type: 'receipt', params: { status, reason } }) as const;

const remark = (reason: string) => ({ type: 'remark', params: { reason } }) as const;

const expiry = (reason: string) => ({ type: 'recordExpiry', params: { reason } }) as const;

const recorded = receipt('recorded');
const duplicate = receipt('duplicate');
const conflict = receipt('conflict');
const expired = receipt('expired');
const cancelled = receipt('cancelled');
const stale = receipt('stale');
const otherRun = receipt('stale', 'That is not its latest run. Look at the call again.');
const stillRunning = receipt('running', 'Its runner may still be at work. Wait for it, or end it first.');
const otherInput = receipt(
  'stale',
  'Its input has been edited, and this answer does not name the input as it is now. Look at it again, and answer with its digest.',
);
const noEdits = receipt('invalid', 'Its asker allows no edits: approve the input as it is, or deny it.');
const noEditedRetry = receipt(
  'invalid',
  'Its input was edited, and its asker now allows no edits, so it cannot be tried again.',
);

const needsReply = receipt('invalid', 'This is a question: reply to it, or deny it.');
const needsApproval = receipt('invalid', 'This is no question: approve or deny it.');
const cannotRemember = {
  type: 'receipt',
  params: ({ context, event }: { context: PromptContext; event: Answer }) => ({
    status: 'invalid' as const,
    reason: whyNotRemembered(withTermsOf(context, event)),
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

function whyNotRemembered(context: PromptContext): string {
  if (context.request.tool === undefined)
    return 'This prompt names no tool, so there is nothing to remember.';
  if (context.quorums) return 'It has approvers, who decide each call, so it cannot be remembered.';
  return isForThisCallAlone(context)
    ? 'Its asker wants an answer for this call alone, so it cannot be remembered.'
    : 'This prompt offers no command to remember for its project.';
}

const remarkImport = remark('It was imported, or restored from a backup. It may have run since, or may yet.');
const remarkInsisted = remark(
  'The same request came again on stricter terms, to be answered in a new prompt.',
);
const remarkNoRetry = remark(
  'Another try was allowed but did not run. The outcome of the earlier one is still unknown.',
);

/** The answers that an undecided prompt takes, whether or not it has the floor yet. */
const { on: answers } = promptSetup.createStateConfig({
  on: {
    approve: [
      { guard: 'isNoApprover', actions: 'refuseVoter' },
      { guard: 'isQuestion', actions: needsReply },
      { guard: 'sawOtherInput', actions: otherInput },
      { guard: 'cannotBeRemembered', actions: cannotRemember },
      { guard: 'cannotBeEdited', actions: noEdits },
      { guard: 'editIsDenied', target: 'denied', actions: 'refuseEdit' },
      { guard: 'hasVoted', actions: 'refuseSecondVote' },
      { guard: 'fallsShort', actions: ['countVote', 'timeEscalation'] },
      { target: 'approved', actions: ['recordAnswer', 'rememberIfAsked', recorded] },
    ],
    deny: [
      { guard: 'isNoApprover', actions: 'refuseVoter' },
      { guard: 'sawOtherInput', actions: otherInput },
      { target: 'denied', actions: ['recordAnswer', recorded] },
    ],
    reply: [
      { guard: 'isNoApprover', actions: 'refuseVoter' },
      { guard: 'isNoQuestion', actions: needsApproval },
      { guard: 'replyDoesNotFit', actions: badReply },
      { guard: 'hasVoted', actions: 'refuseSecondVote' },
      { guard: 'fallsShort', actions: ['countVote', 'timeEscalation'] },
      { target: 'answered', actions: ['recordAnswer', recorded] },
    ],
    tighten: { guard: 'addsTerms', actions: ['addTerms', 'timeEscalation'] },
    cancel: { target: 'cancelled', actions: ['remarkReason', recorded] },
  },
});

/** What an approved call takes until it is claimed, before and after it has come back to the inbox. */
const { on: firstTry } = promptSetup.createStateConfig({
  on: {
    claim: { target: '#prompt.running', actions: ['recordRunner', recorded] },
    forbid: { target: '#prompt.denied', actions: ['overrule', 'forgetIfRemembered'] },
    insist: {
      guard: 'answerFallsShort',
      target: '#prompt.cancelled',
      actions: [remarkInsisted, stale],
    },
    tighten: { guard: and(['addsTerms', not('answerFallsShort')]), actions: 'addTerms' },
    cancel: { target: '#prompt.cancelled', actions: ['remarkReason', recorded] },
    imported: { target: '#prompt.unknown', actions: ['forgetRunner', remarkImport] },
  },
});

/** The same for another try, after an outcome that is unknown. */
const { on: anotherTry } = promptSetup.createStateConfig({
  on: {
    claim: { target: '#prompt.running', actions: ['recordRunner', 'countRerun', recorded] },
    forbid: { target: '#prompt.unknown', actions: ['addTerms', remarkNoRetry] },
    tighten: [
      { guard: 'retryFallsShort', target: '#prompt.unknown', actions: ['addTerms', remarkNoRetry] },
      { guard: 'addsTerms', actions: 'addTerms' },
    ],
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
});

const neverUsed = { target: '#prompt.expired', actions: expiry('The approval was never used.') } as const;
const neverRetried = { target: '#prompt.unknown', actions: remarkNoRetry } as const;

/** One request to a human and, for a guarded call, the one run that an approval buys. */
export const promptMachine = promptSetup.createMachine({
  id: 'prompt',
  description: 'An answer or a report that no state takes gets a receipt that says why, and changes nothing.',
  options: { maxIterations: 10 },
  context: ({ input }): PromptContext => ({ request: input, raisedAt: 0 }),
  initial: 'new',
  on: {
    approve: [
      { guard: 'isNoApprover', actions: 'refuseVoter' },
      { guard: 'repeatsDecision', actions: duplicate },
      { actions: conflict },
    ],
    deny: { actions: conflict },
    reply: [
      { guard: 'isNoApprover', actions: 'refuseVoter' },
      { guard: 'repeatsDecision', actions: duplicate },
      { actions: conflict },
    ],
    malformedAnswer: {
      actions: { type: 'receipt', params: ({ event }) => ({ status: 'invalid', reason: event.reason }) },
    },
    settle: [
      { guard: 'isNoApprover', actions: 'refuseVoter' },
      { guard: 'namesOtherRun', actions: otherRun },
      { guard: 'repeatsSettlement', actions: duplicate },
      { actions: receipt('conflict', 'Only a call whose outcome is unknown can be settled.') },
    ],
    renew: { actions: stale },
    adopt: { actions: stale },
    succeed: { actions: stale },
    fail: { actions: stale },
    prune: { guard: 'isFinishedAndWhole', actions: 'markPruned' },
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
      after: { conchWait: { target: 'expired', actions: expiry('The conch never came.') } },
      exit: 'freeConch',
      on: { floorGiven: { target: 'pending', actions: 'markConch' }, ...answers },
    },

    pending: {
      description:
        'A human has been asked. The first answer that fits wins, but with approvers it takes their count of votes, or one denial.',
      tags: ['undecided', 'awaitsAnswer', 'needsHuman', 'open'],
      entry: 'timeEscalation',
      after: { expiry: { target: 'expired', actions: expiry('Nobody answered in time.') } },
      exit: ['stopEscalation', 'freeConch'],
      on: { escalate: { actions: ['widenApprovers', 'timeEscalation'] }, ...answers },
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
            forbid: {
              guard: 'wasEdited',
              target: '#prompt.denied',
              actions: ['overrule', 'forgetIfRemembered'],
            },
            // An earlier asker may have acted on it, so it stays approved.
            insist: { guard: 'answerFallsShort', actions: stale },
          },
        },
        unclaimed: {
          description: 'The first runner to claim the call runs it. A deny rule can still stop it.',
          tags: ['claimable', 'open'],
          after: {
            lapse: neverUsed,
            notRunAfter: { guard: 'neededHuman', target: 'notRun' },
          },
          on: firstTry,
        },
        notRun: {
          description:
            'Nobody has come for the approval, so it is back in the inbox, where a denial takes it back.',
          tags: ['claimable', 'open', 'needsHuman', 'notRun'],
          entry: 'countNotRun',
          after: { restOfLapse: neverUsed },
          on: {
            ...firstTry,
            deny: [
              { guard: 'isNoApprover', actions: 'refuseVoter' },
              { target: '#prompt.denied', actions: ['takeBack', 'forgetIfRemembered', recorded] },
            ],
          },
        },
        retryAllowed: {
          description: 'A human has allowed another try. If none runs, the outcome is unknown again.',
          tags: ['claimable', 'open', 'retry'],
          after: { lapse: neverRetried, notRunAfter: 'retryNotRun' },
          on: anotherTry,
        },
        retryNotRun: {
          description: 'As `notRun`, for another try. Taking that back leaves the outcome unknown.',
          tags: ['claimable', 'open', 'needsHuman', 'notRun', 'retry'],
          entry: 'countNotRun',
          after: { restOfLapse: neverRetried },
          on: {
            ...anotherTry,
            deny: [
              { guard: 'isNoApprover', actions: 'refuseVoter' },
              { target: '#prompt.unknown', actions: ['takeBack', recorded] },
            ],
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
          {
            guard: and(['showsToken', 'wasTriedBefore', 'breaksTerms']),
            target: 'unknown',
            actions: remarkNoRetry,
          },
          { guard: and(['showsToken', 'wasTriedBefore']), target: 'approved.retryAllowed' },
          { guard: and(['showsToken', 'breaksTerms']), target: 'cancelled', actions: remarkInsisted },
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
        // It is too late for this run, but the terms hold for settling it.
        tighten: { guard: 'addsTerms', actions: 'addTerms' },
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
        tighten: { guard: 'addsTerms', actions: 'addTerms' },
        settle: [
          { guard: 'isNoApprover', actions: 'refuseVoter' },
          { guard: 'namesOtherRun', actions: otherRun },
          { guard: 'runnerMayBeAlive', actions: stillRunning },
          { guard: 'retriesForbiddenEdit', actions: noEditedRetry },
          { guard: 'hasVoted', actions: 'refuseSecondVote' },
          { guard: 'fallsShort', actions: 'countVote' },
          { guard: 'settlesAsDone', target: 'succeeded', actions: ['recordSettlement', recorded] },
          { target: 'approved.retryAllowed', actions: ['recordSettlement', recorded] },
        ],
      },
    },

    succeeded: { tags: 'finished' },
    failed: { tags: 'finished' },
    answered: { tags: 'finished', on: { insist: { guard: 'answerFallsShort', actions: stale } } },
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
