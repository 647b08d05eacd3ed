import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import { verdictOn } from '../owner.js';
import {
  effectiveInputDigest,
  isRememberable,
  latestRun,
  type PromptContext,
  type PromptEvent,
  type PromptFact,
  type PromptReceiptStatus,
  type PromptRequest,
  type PromptTag,
} from './protocol.js';

const types: {
  context?: PromptContext;
  events?: PromptEvent;
  emitted?: PromptFact;
  input?: PromptRequest;
  tags?: PromptTag;
} = {};

function repeatsDecision(context: PromptContext, event: PromptEvent): boolean {
  const { decision, request } = context;
  if (event.type === 'approve' && decision?.type === 'approve') {
    const sameInput = (event.editedInputDigest ?? request.inputDigest) === effectiveInputDigest(context);
    // An approval that asks for a new grant is no repeat: its sender would believe that the grant was made.
    const addsNoGrant =
      !event.remember ||
      (event.remember.scope === decision.remember?.scope &&
        event.remember.anyInput === decision.remember.anyInput);
    return sameInput && addsNoGrant;
  }
  return event.type === 'reply' && decision?.type === 'reply' && event.text === decision.text;
}

/** The guards, actions and delays that the prompt chart names. */
export const promptSetup = setup({
  types,
  delays: {
    conchWait: ({ context }) => context.request.conch?.waitMs ?? 0,
    expiry: ({ context }) => context.request.expiresInMs,
    lapse: ({ context }) => context.request.lapsesInMs,
    lease: ({ context }) => context.request.leaseMs,
  },
  guards: {
    policyDenies: ({ event }) => event.type === 'raise' && event.ruling.effect === 'deny',
    policyAllows: ({ context, event }) =>
      event.type === 'raise' && event.ruling.effect === 'allow' && context.request.kind !== 'question',
    nobodyToAsk: ({ event }) => event.type === 'raise' && !event.interactive,
    namesConch: ({ context }) => context.request.conch !== undefined,

    isGuardedCall: ({ context }) => context.request.kind === 'guard',
    isQuestion: ({ context }) => context.request.kind === 'question',
    isNoQuestion: ({ context }) => context.request.kind !== 'question',
    cannotBeRemembered: ({ context, event }) =>
      event.type === 'approve' &&
      event.remember !== undefined &&
      (!isRememberable(context.request) || (event.remember.scope === 'project' && !context.request.offer)),
    editIsDenied: ({ event }) => 'denial' in event,
    wasEdited: ({ context }) => effectiveInputDigest(context) !== context.request.inputDigest,
    // A person could be named "rule", but gives no reason for an approval.
    noHumanApproved: ({ context: { decision } }) =>
      decision?.type === 'approve' && decision.reason !== undefined && !decision.once,
    replyDoesNotFit: ({ context: { request }, event }) =>
      event.type === 'reply' &&
      (request.choices ? !request.choices.includes(event.text) : event.text.trim() === ''),
    repeatsDecision: ({ context, event }) => repeatsDecision(context, event),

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
    settlesAsDone: ({ event }) => event.type === 'settle' && event.as === 'done',
    repeatsSettlement: ({ context, event }) => event.type === 'settle' && event.as === context.settlement?.as,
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

    recordRaise: assign(({ event }) => ({ raisedAt: event.at })),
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
    recordAnswer: assign(({ event }) => {
      assertEvent(event, ['approve', 'deny', 'reply']);
      return { decision: event };
    }),
    refuseEdit: enqueueActions(({ event, enqueue }) => {
      if (!('denial' in event)) return;
      const { denial, remember: _, ...decision } = event;
      const reason = `${denial} The input was edited by ${event.by}.`;
      enqueue.assign({ decision, remark: { by: 'rule', reason } });
      enqueue.emit({ type: 'receipt', status: 'denied', reason });
    }),
    overrule: enqueueActions(({ context: { decision }, event, enqueue }) => {
      assertEvent(event, 'forbid');
      enqueue.assign({ remark: { by: 'rule', reason: event.reason } });
      if (decision?.type === 'approve' && decision.remember) enqueue.emit({ type: 'forgotten' });
    }),
    rememberIfAsked: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'approve');
      const { tool } = context.request;
      if (event.remember && tool !== undefined) {
        enqueue.emit({ type: 'remembered', by: event.by, tool, ...event.remember });
      }
    }),

    askForConch: enqueueActions(({ context: { request }, event, enqueue }) => {
      assertEvent(event, 'raise');
      const { process, turnToken } = event;
      if (request.conch) enqueue.emit({ type: 'queued', conch: request.conch.name, process, turnToken });
    }),
    markConch: enqueueActions(({ context: { request }, event, enqueue }) => {
      assertEvent(event, 'floorGiven');
      enqueue.assign({ floor: { givenAt: event.at, token: event.token } });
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
    countUnknown: assign({ timesUnknown: ({ context }) => (context.timesUnknown ?? 0) + 1 }),
    recordSettlement: assign(({ event }) => {
      assertEvent(event, 'settle');
      const { as, by } = event;
      const reason =
        as === 'done' ? 'Settled as done by a human; no value was kept.' : 'Another try is allowed.';
      return { settlement: { as, by }, remark: { by, reason } };
    }),
  },
});

const NOBODY_TO_ASK = 'The session is not interactive, so there is nobody to ask.';

/** It was denied, but by no human, rule or grant. */
export const hadNobodyToAsk = ({ decision }: PromptContext): boolean =>
  decision?.type === 'deny' && decision.by === 'session' && decision.reason === NOBODY_TO_ASK;
