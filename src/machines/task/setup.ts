import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import { taskGuards } from './guards.js';
import type {
  AttemptOutcome,
  Note,
  Spent,
  TaskContext,
  TaskEvent,
  TaskFact,
  TaskReceiptStatus,
  TaskSpec,
  TaskTag,
} from './protocol.js';

const KEPT_ATTEMPTS = 50;
const WIND_DOWN_TIMER = 'windDown';

export const NOTHING_SPENT: Spent = { failures: 0, violations: 0, rateLimits: 0, recoveries: 0 };

const types: {
  context?: TaskContext;
  events?: TaskEvent;
  emitted?: TaskFact;
  input?: TaskSpec;
  tags?: TaskTag;
} = {};

// Only a timer of plain XState has no `at`. The engine stamps those too.
const timeOf = (event: TaskEvent) => ('at' in event ? event.at : 0);

/** What the event says of how the attempt ended. */
function accountOf(event: TaskEvent, outcome: AttemptOutcome): string | undefined {
  const text = 'text' in event ? event.text : undefined;
  if (event.type === 'ownerProbed' && event.verdict === 'gone') return 'The process that claimed it is gone.';
  if (event.type === 'imported')
    return 'It was imported from another store, where its claimer may still be at work.';
  if (event.type !== 'workerEnded')
    return outcome === 'lost' ? 'Its claimer let the lease lapse, and cannot be checked from here.' : text;
  const wentWell = outcome === 'completed' || outcome === 'review';
  return wentWell ? text : [event.ending.reason, text].filter(Boolean).join('\n');
}

const lastAccount = ({ attempts }: TaskContext) =>
  attempts.at(-1)?.text?.split('\n', 1)[0] || 'It gave no reason.';

/** The words that the task chart is written in: its guards, actions and delays. */
export const taskSetup = setup({
  types,
  guards: taskGuards,
  delays: {
    itsTime: ({ context, event }) => (context.spec.notBefore ?? 0) - timeOf(event),
    lease: ({ context }) => context.terms?.leaseMs ?? 0,
    rateLimitWait: ({ context }) => context.terms?.rateLimitWaitMs ?? 0,
    coolDown: ({ context }) => (context.terms?.coolDownMs ?? 0) * 2 ** context.spent.recoveries,
  },
  actions: {
    receipt: emit((_, { status }: { status: TaskReceiptStatus }) => ({ type: 'receipt' as const, status })),

    addParents: assign(({ context, event }) => {
      assertEvent(event, ['add', 'link']);
      const added = event.type === 'add' ? event.parents : [event.parent];
      return {
        addedAt: event.type === 'add' ? event.at : context.addedAt,
        parents: [...context.parents, ...added.map(({ id }) => id)],
        waitingOn: [...context.waitingOn, ...added.filter(({ isDone }) => !isDone).map(({ id }) => id)],
      };
    }),
    stopWaitingOnParent: assign(({ context, event }) => {
      assertEvent(event, ['parentDone', 'unlink']);
      const isAnother = (id: string) => id !== event.parent;
      const parents = event.type === 'unlink' ? context.parents.filter(isAnother) : context.parents;
      return { parents, waitingOn: context.waitingOn.filter(isAnother) };
    }),
    addChild: assign(({ context: { children }, event }) => {
      assertEvent(event, 'addChild');
      return { children: children.includes(event.child) ? children : [...children, event.child] };
    }),
    tellChildren: enqueueActions(({ context: { children }, enqueue }) => {
      if (children.length > 0) enqueue.emit({ type: 'done', children });
    }),
    addNote: assign(({ context, event }, { kind }: Pick<Note, 'kind'>) => {
      assertEvent(event, ['comment', 'unblock', 'requestChanges']);
      const { by, at, text } = event;
      return text ? { notes: [...context.notes, { kind, by, at, text }] } : {};
    }),

    beginAttempt: assign(({ context, event }) => {
      assertEvent(event, 'claim');
      return {
        claim: { startedAt: event.at, ...event.claim },
        terms: event.terms,
        attemptCount: context.attemptCount + 1,
      };
    }),
    passOnHeartbeat: enqueueActions(({ context: { claim }, enqueue }) => {
      if (claim?.job) enqueue.emit({ type: 'workerAlive', job: claim.job.id });
    }),
    endAttempt: enqueueActions(({ context, event, enqueue }, { outcome }: { outcome: AttemptOutcome }) => {
      const { claim, terms, attemptCount: number } = context;
      if (!claim || !terms) return;
      const job = claim.job?.id;
      const record = {
        number,
        worker: claim.worker,
        job,
        startedAt: claim.startedAt,
        endedAt: timeOf(event),
        outcome,
        text: accountOf(event, outcome),
      };
      // A claimer that was overruled, and a worker that has only reported, may still be at work.
      const lingers = job ? event.type !== 'workerEnded' : 'by' in event;
      enqueue.assign({
        attempts: [...context.attempts, record].slice(-KEPT_ATTEMPTS),
        claim: lingers ? claim : undefined,
      });
      enqueue.emit({ type: 'attemptEnded', job: lingers ? job : undefined, windDownMs: terms.windDownMs });
      if (lingers && !job)
        enqueue.raise({ type: 'windDownOver' }, { id: WIND_DOWN_TIMER, delay: terms.windDownMs });
    }),
    forgetWorker: enqueueActions(({ enqueue }) => {
      enqueue.assign({ claim: undefined });
      enqueue.cancel(WIND_DOWN_TIMER);
      enqueue.emit({ type: 'workerGone' });
    }),

    spend: assign(({ context: { spent } }, { budget }: { budget: keyof Spent }) => ({
      spent: { ...spent, [budget]: spent[budget] + 1 },
    })),
    refillBudgets: assign({ spent: NOTHING_SPENT }),

    countHandover: assign({ handovers: ({ context }) => (context.handovers ?? 0) + 1 }),
    recordBlock: assign(({ context, event }) => {
      assertEvent(event, ['block', 'raiseHand']);
      return {
        block: {
          reason: event.text,
          by: event.type === 'block' ? event.by : context.attempts.at(-1)?.worker,
          missed: event.type === 'raiseHand' ? event.missed : undefined,
        },
      };
    }),
    recordMissedPrompt: assign(({ event }) => {
      const missed = 'missed' in event ? event.missed : undefined;
      return { block: { reason: `Nobody answered in time: ${missed?.about}`, missed } };
    }),
    recordLoss: assign({
      block: {
        reason:
          'Its attempt was lost, and may still be running where it cannot be checked. Make sure that it has ended, then unblock it.',
      },
    }),
    recordTrip: assign(({ context }) => ({
      block: { reason: `Attempt ${context.attemptCount} tripped the breaker. ${lastAccount(context)}` },
    })),
    approveMissedCall: enqueueActions(({ context: { block }, event, enqueue }) => {
      assertEvent(event, 'unblock');
      if (event.approve && block?.missed)
        enqueue.emit({ type: 'approvedOnce', prompt: block.missed.id, by: event.by });
    }),
    clearBlock: assign({ block: undefined }),
  },
});
