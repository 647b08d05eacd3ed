import { and, assertEvent, assign, cancel, emit, enqueueActions, or, setup, stateIn } from 'xstate';
import { verdictOn } from '../owner.js';
import { escalated, isMet, nextEscalationAt, objectionTo } from './approvers.js';
import { decide, decisionsOf, neededHuman, NOBODY_TO_ASK, recordWith } from './decisions.js';
import {
  effectiveInputDigest,
  inputTag,
  latestRun,
  wasEdited,
  type Answer,
  type PromptContext,
  type PromptEvent,
  type PromptFact,
  type PromptReceiptStatus,
  type PromptRequest,
  type PromptTag,
} from './protocol.js';
import { answerMeets, isRememberable, termsOf, tightened } from './terms.js';
import { afterVote, editsInput, entryOf, hasVoted, lackingIn, withTermsOf, type Vote } from './votes.js';

const ESCALATION_TIMER = 'escalation';

const ENDINGS = [
  { approved: 'recorded' },
  'succeeded',
  'failed',
  'answered',
  'denied',
  'expired',
  'cancelled',
];

/** Past these, a vote that would decide nothing is refused, so that a prompt cannot grow for ever. */
const MOST_DECISIONS = 500;
const MOST_EDITS = 50;

const types: {
  context?: PromptContext;
  events?: PromptEvent;
  emitted?: PromptFact;
  input?: PromptRequest;
  tags?: PromptTag;
} = {};

const isVote = (event: PromptEvent): event is Vote =>
  event.type === 'approve' || event.type === 'reply' || event.type === 'settle';

const isAnswer = (event: PromptEvent): event is Answer => isVote(event) || event.type === 'deny';

/** Where anybody may answer, an edit that needs approvers must still come from one of them. */
function objectionToAnswer(context: PromptContext, event: PromptEvent): string | undefined {
  if (!isAnswer(event)) return undefined;
  const objection = objectionTo(context, event);
  if (objection || context.quorums || context.decision) return objection;
  const toEdit = objectionTo(withTermsOf(context, event), event);
  return toEdit && `With that edit, it needs approvers. ${toEdit}`;
}

/** Once an input has been edited, only an approval that says which it saw can be counted. */
function sawOtherInput(context: PromptContext, event: PromptEvent): boolean {
  if (!isAnswer(event)) return false;
  if (event.seen !== undefined) return event.seen !== inputTag(context);
  return event.type === 'approve' && event.editedInputDigest === undefined && context.edit !== undefined;
}

const stillNeeds = (context: PromptContext, vote: Vote) =>
  `It still needs ${lackingIn(context, vote).join(', and ')}.`;

function repeatsDecision(context: PromptContext, event: PromptEvent): boolean {
  const { decision, request } = context;
  if (event.type === 'approve' && decision?.type === 'approve') {
    const seenDigest = event.seen === inputTag(context) ? effectiveInputDigest(context) : request.inputDigest;
    const sameInput = (event.editedInputDigest ?? seenDigest) === effectiveInputDigest(context);
    // An approval that asks for a new grant is no repeat: its sender would believe that the grant was made.
    const addsNoGrant =
      !event.remember ||
      (event.remember.scope === decision.remember?.scope &&
        event.remember.anyInput === decision.remember.anyInput);
    return sameInput && addsNoGrant;
  }
  return event.type === 'reply' && decision?.type === 'reply' && event.text === decision.text;
}

/** At least half of the lapse is left for a human to act in. */
const notRunAfterMs = ({ request }: PromptContext) =>
  Math.min(request.notRunAfterMs ?? Infinity, Math.ceil(request.lapsesInMs / 2));

/** The guards, actions and delays that the prompt chart names. */
export const promptSetup = setup({
  types,
  delays: {
    conchWait: ({ context }) => context.request.conch?.waitMs ?? 0,
    expiry: ({ context }) => context.request.expiresInMs,
    lapse: ({ context }) => context.request.lapsesInMs,
    notRunAfter: ({ context }) => notRunAfterMs(context),
    restOfLapse: ({ context }) => context.request.lapsesInMs - notRunAfterMs(context),
    lease: ({ context }) => context.request.leaseMs,
  },
  guards: {
    policyDenies: ({ event }) => event.type === 'raise' && event.ruling.effect === 'deny',
    policyAllows: ({ context, event }) =>
      event.type === 'raise' &&
      event.ruling.effect === 'allow' &&
      context.request.kind !== 'question' &&
      !event.terms?.approvers?.length,
    nobodyToAsk: ({ event }) => event.type === 'raise' && !event.interactive,
    namesConch: ({ context }) => context.request.conch !== undefined,

    isGuardedCall: ({ context }) => context.request.kind === 'guard',
    isQuestion: ({ context }) => context.request.kind === 'question',
    isNoQuestion: ({ context }) => context.request.kind !== 'question',
    cannotBeRemembered: ({ context, event }) =>
      event.type === 'approve' &&
      event.remember !== undefined &&
      (!isRememberable(withTermsOf(context, event)) ||
        (event.remember.scope === 'project' && !context.request.offer)),
    cannotBeEdited: ({ context, event }) =>
      event.type === 'approve' && context.editable === false && editsInput(context, event),
    editIsDenied: ({ event }) => event.type === 'approve' && event.denial !== undefined,
    neededHuman: ({ context }) => neededHuman(context),
    wasEdited: ({ context }) => wasEdited(context),
    replyDoesNotFit: ({ context: { request }, event }) =>
      event.type === 'reply' &&
      (request.choices ? !request.choices.includes(event.text) : event.text.trim() === ''),
    repeatsDecision: ({ context, event }) => repeatsDecision(context, event),

    isNoApprover: ({ context, event }) => objectionToAnswer(context, event) !== undefined,
    sawOtherInput: ({ context, event }) => sawOtherInput(context, event),
    hasVoted: ({ context, event }) => isVote(event) && hasVoted(context, event),
    fallsShort: ({ context, event }) =>
      isVote(event) && lackingIn(afterVote(context, event), event).length > 0,
    addsTerms: ({ context, event }) =>
      event.type === 'tighten' && tightened(context, event.terms, event.at) !== context,
    answerFallsShort: ({ context, event }) =>
      (event.type === 'insist' || event.type === 'tighten') && !answerMeets(context, event.terms),
    // As when a request joined it while it ran.
    breaksTerms: ({ context }) => !answerMeets(context, termsOf(context)),
    // A human has allowed the retry, which is all that `alwaysAsk` wants.
    retryFallsShort: ({ context, event }) =>
      event.type === 'tighten' && !answerMeets(context, { ...event.terms, alwaysAsk: false }),

    showsToken: ({ context, event }) => 'token' in event && event.token === context.runner?.token,
    runnerIsGone: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.runner, event) === 'gone',
    runnerCannotBeProbed: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.runner, event) === 'unknown',
    runnerMayBeAlive: ({ context, event }) =>
      event.type === 'settle' &&
      context.runner !== undefined &&
      (verdictOn(context.runner, event.probe) ?? 'alive') === 'alive',
    wasTriedBefore: ({ context }) => context.settlement !== undefined,
    namesOtherRun: ({ context, event }) =>
      event.type === 'settle' && event.run !== undefined && event.run !== latestRun(context),
    retriesForbiddenEdit: ({ context, event }) =>
      event.type === 'settle' && event.as === 'retry' && context.editable === false && wasEdited(context),
    settlesAsDone: ({ event }) => event.type === 'settle' && event.as === 'done',
    repeatsSettlement: ({ context, event }) => event.type === 'settle' && event.as === context.settlement?.as,

    isWhole: ({ context }) => context.pruned === undefined,
    isFinishedAndWhole: and(['isWhole', or(ENDINGS.map((state) => stateIn(state)))]),
  },
  actions: {
    receipt: emit((_, receipt: { status: PromptReceiptStatus; reason?: string }) => ({
      type: 'receipt' as const,
      ...receipt,
    })),
    remark: assign((_, remark: NonNullable<PromptContext['remark']>) => ({ remark })),
    remarkReason: assign(({ event }) => ({
      remark: 'reason' in event && event.reason !== undefined ? { reason: event.reason } : undefined,
    })),

    recordRaise: assign(({ context, event }) => {
      assertEvent(event, 'raise');
      return { ...tightened(context, event.terms, event.at), raisedAt: event.at };
    }),
    recordRuling: assign(({ event }) => {
      assertEvent(event, 'raise');
      const { ruling, at } = event;
      if (ruling.effect === 'ask') return {};
      const { effect, ...ruled } = ruling;
      const type = effect === 'allow' ? ('approve' as const) : ('deny' as const);
      return { decision: { type, at, ...ruled } };
    }),
    recordNobodyToAsk: assign(({ event: { at } }) => ({
      decision: { type: 'deny' as const, by: 'session', reason: NOBODY_TO_ASK, at },
    })),
    recordAnswer: assign(({ context, event }) => {
      assertEvent(event, ['approve', 'deny', 'reply']);
      const voted = event.type === 'deny' ? context : afterVote(context, event);
      return decide(voted, entryOf(voted, event));
    }),
    recordExpiry: assign(({ context, event: { at } }, { reason }: { reason: string }) => {
      const isShortOfVotes = context.decisions && !context.decision;
      const remark = {
        by: 'clock',
        reason: isShortOfVotes ? 'It did not get enough votes in time.' : reason,
      };
      return { remark, decisions: recordWith(context, { type: 'expire', ...remark, at }) };
    }),
    refuseEdit: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'approve');
      const { remember: _, ...decision } = entryOf(context, event);
      const reason = `${event.denial} The input was edited by ${event.by}.`;
      const edited = decide(afterVote(context, event), decision);
      const decisions = recordWith(edited, { type: 'deny', by: 'rule', reason, at: event.at });
      enqueue.assign({ ...edited, decisions, remark: { by: 'rule', reason } });
      enqueue.emit({ type: 'receipt', status: 'denied', reason });
    }),
    overrule: assign(({ context, event }) => {
      assertEvent(event, 'forbid');
      const remark = { by: 'rule', reason: event.reason };
      return { remark, decisions: recordWith(context, { type: 'deny', ...remark, at: event.at }) };
    }),
    takeBack: assign(({ context, event }) => {
      assertEvent(event, 'deny');
      const reason = event.reason ?? `${event.by} took back the approval, which nobody had used.`;
      return { remark: { by: event.by, reason }, decisions: recordWith(context, entryOf(context, event)) };
    }),
    forgetIfRemembered: enqueueActions(({ context: { decision, remark }, enqueue }) => {
      if (decision?.type === 'approve' && decision.remember)
        enqueue.emit({ type: 'forgotten', by: remark?.by ?? 'rule' });
    }),
    rememberIfAsked: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'approve');
      const { tool } = context.request;
      if (event.remember && tool !== undefined) {
        enqueue.emit({ type: 'remembered', by: event.by, tool, ...event.remember });
      }
    }),

    refuseVoter: emit(({ context, event }) => ({
      type: 'receipt' as const,
      status: 'forbidden' as const,
      reason: objectionToAnswer(context, event),
    })),
    refuseSecondVote: emit(({ context, event }) => {
      assertEvent(event, ['approve', 'reply', 'settle']);
      const reason = `A person counts once, and ${event.by} has been counted. ${stillNeeds(context, event)}`;
      return { type: 'receipt' as const, status: 'duplicate' as const, reason };
    }),
    countVote: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, ['approve', 'reply', 'settle']);
      const voted = afterVote(context, event);
      if (decisionsOf(context).length >= MOST_DECISIONS || (voted.edit?.number ?? 0) > MOST_EDITS) {
        const reason = `The limit is ${MOST_DECISIONS} votes and ${MOST_EDITS} edits for one prompt. Deny it, and have it asked afresh.`;
        enqueue.emit({ type: 'receipt', status: 'invalid', reason });
        return;
      }
      enqueue.assign({ ...voted, decisions: recordWith(voted, { ...entryOf(voted, event), counted: true }) });
      const startsAgain = editsInput(context, event) ? 'The edit starts the count again. ' : '';
      enqueue.emit({ type: 'receipt', status: 'counted', reason: startsAgain + stillNeeds(voted, event) });
    }),
    addTerms: assign(({ context, event }) => {
      assertEvent(event, ['tighten', 'forbid']);
      return tightened(context, event.terms, event.at);
    }),
    // A timer of its own, since `after` could be set again only by entering `pending` anew, which would move the expiry.
    timeEscalation: enqueueActions(({ context: { quorums, request, floor }, event, enqueue }) => {
      if (!quorums || (request.conch && !floor)) return;
      const at = Math.max(event.at, Math.min(...quorums.map((one) => nextEscalationAt(one) ?? Infinity)));
      enqueue.cancel(ESCALATION_TIMER);
      if (at < Infinity)
        enqueue.raise({ type: 'escalate', at }, { id: ESCALATION_TIMER, delay: at - event.at });
    }),
    stopEscalation: cancel(ESCALATION_TIMER),
    widenApprovers: assign(({ context, event }) => ({
      quorums: context.quorums?.map((quorum) => escalated(quorum, event.at)),
    })),

    askForConch: enqueueActions(({ context: { request }, event, enqueue }) => {
      assertEvent(event, 'raise');
      const { process, turnToken } = event;
      if (request.conch) enqueue.emit({ type: 'queued', conch: request.conch.name, process, turnToken });
    }),
    markConch: enqueueActions(({ context: { request, quorums }, event, enqueue }) => {
      assertEvent(event, 'floorGiven');
      enqueue.assign({ floor: { givenAt: event.at, token: event.token } });
      if (quorums) enqueue.assign({ quorums: quorums.map((quorum) => ({ ...quorum, since: event.at })) });
      if (request.conch) enqueue.emit({ type: 'opened', conch: request.conch.name, token: event.token });
    }),
    freeConch: enqueueActions(({ context: { request, floor }, event, enqueue }) => {
      // `floorGiven` leaves `queued` for `pending`, where the prompt still needs the conch.
      if (!request.conch || event.type === 'floorGiven') return;
      enqueue.emit({ type: 'ended', conch: request.conch.name, token: floor?.token });
    }),

    recordRunner: assign(({ event }) => {
      assertEvent(event, 'claim');
      return { runner: event.runner, remark: undefined };
    }),
    forgetRunner: assign({ runner: undefined }),
    addProcess: assign(({ context: { runner }, event }) => {
      assertEvent(event, 'adopt');
      return { runner: runner && { ...runner, processes: [...runner.processes, event.process] } };
    }),
    dropProcess: assign(({ context: { runner }, event }) => {
      assertEvent(event, 'stopped');
      return {
        runner: runner && { ...runner, processes: runner.processes.filter(({ pid }) => pid !== event.pid) },
      };
    }),
    countRerun: assign({ reruns: ({ context }) => latestRun(context) }),
    countNotRun: assign({ timesNotRun: ({ context }) => (context.timesNotRun ?? 0) + 1 }),
    countUnknown: assign(({ context: { timesUnknown = 0, quorums } }) => ({
      timesUnknown: timesUnknown + 1,
      quorums: quorums?.map((quorum) => ({ ...quorum, settlers: [] })),
    })),
    markPruned: assign(({ event }) => {
      assertEvent(event, 'prune');
      return { pruned: { lastChangeAt: event.lastChangeAt } };
    }),
    recordSettlement: assign(({ context, event }) => {
      assertEvent(event, 'settle');
      const { as, by } = event;
      const voted = afterVote(context, event);
      const reason =
        as === 'done' ? `Settled as done by ${by}; no value was kept.` : `Another try is allowed by ${by}.`;
      return {
        // Approvers who came too late for the first try have approved this one.
        quorums: voted.quorums?.map((one) =>
          as === 'done' || isMet(one) ? one : { ...one, votes: one.settlers },
        ),
        decisions: recordWith(voted, entryOf(voted, event)),
        settlement: { as, by },
        remark: { reason },
      };
    }),
  },
});
