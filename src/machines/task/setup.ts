import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import type { JobEndingCause } from '../job/ending.js';
import { verdictOn } from '../owner.js';
import { nextPause, PATIENCE_MS } from './pause.js';
import {
  MOST_NOTES,
  type AttemptOutcome,
  type OnExit,
  type Recorded,
  type Spent,
  type TaskContext,
  type TaskEvent,
  type TaskFact,
  type TaskReceiptStatus,
  type TaskSpec,
  type TaskTag,
} from './protocol.js';
import { sumUsage } from './usage.js';

const KEPT_ATTEMPTS = 50;
const CHECK_LINES_IN_REASON = 20;
const WIND_DOWN_TIMER = 'windDown';

// From sysexits.h: a temporary failure, and a fault in the configuration.
const EXIT_RATE_LIMITED = 75;
const EXIT_MISCONFIGURED = 78;

export const NOTHING_SPENT: Spent = { failures: 0, violations: 0, rateLimits: 0, recoveries: 0 };

const types: {
  context?: TaskContext;
  events?: TaskEvent;
  emitted?: TaskFact;
  input?: TaskSpec;
  tags?: TaskTag;
} = {};

// Under plain XState a timer's event has no `at`. The engine stamps every event.
const timeOf = (event: TaskEvent) => ('at' in event ? event.at : 0);

/** What the event says of how the attempt ended. */
function attemptText(event: TaskEvent, outcome: AttemptOutcome): string | undefined {
  const text = 'text' in event ? event.text : undefined;
  if (event.type === 'ownerProbed' && event.verdict === 'gone') return 'The process that claimed it is gone.';
  if (event.type === 'imported')
    return 'It was imported, or restored from a backup. Its claimer may have gone on, or may still be at work.';
  if (event.type !== 'workerEnded')
    return outcome === 'lost' ? 'Its claimer let the lease lapse, and cannot be checked from here.' : text;
  const wentWell = outcome === 'completed' || outcome === 'review';
  return wentWell ? text : [event.ending.reason, event.errors, text].filter(Boolean).join('\n');
}

function lastFailure({ attempts }: TaskContext, event: TaskEvent): string {
  const { text, job } = attempts.at(-1) ?? {};
  const firstLine = text?.split('\n', 1)[0] || 'It gave no reason.';
  if (event.type !== 'workerEnded') return firstLine;
  // Any other job is its check, which writes everything to one stream.
  const errors =
    event.job === job ? event.errors : event.text?.split('\n').slice(-CHECK_LINES_IN_REASON).join('\n');
  return errors ? `${firstLine}\n${errors}` : firstLine;
}

/** A worker gives its totals so far, so a measure takes the place of the earlier one. */
function withRecorded<T extends Recorded>(attempt: T, { conversation, usage }: Recorded): T {
  const { inputTokens, outputTokens, costUsd } = attempt.usage ?? {};
  return {
    ...attempt,
    conversation: conversation ?? attempt.conversation,
    usage: usage
      ? {
          inputTokens: usage.inputTokens ?? inputTokens,
          outputTokens: usage.outputTokens ?? outputTokens,
          costUsd: usage.costUsd ?? costUsd,
        }
      : attempt.usage,
  };
}

interface GuardArgs {
  context: TaskContext;
  event: TaskEvent;
}

const endedBy = ({ event }: GuardArgs, ...causes: JobEndingCause[]) =>
  event.type === 'workerEnded' && causes.includes(event.ending.cause);

const exitedWith = ({ event }: GuardArgs, exitCode: number) =>
  event.type === 'workerEnded' && event.ending.cause === 'exited' && event.ending.exitCode === exitCode;

const exitMeans = (onExit: OnExit) => (args: GuardArgs) =>
  (exitedWith(args, 0) || endedBy(args, 'returned')) && args.context.claim?.job?.onExit === onExit;

const showsToken = ({ context, event }: GuardArgs) =>
  'token' in event && event.token === context.claim?.token;

/** A prompt that the dispatcher's own stop cut short is asked again by the next attempt. */
function missedAPrompt(args: GuardArgs): boolean {
  const missed = 'missed' in args.event ? args.event.missed : undefined;
  return missed !== undefined && !(missed.isCutShort && endedBy(args, 'interrupted'));
}

const agentOf = ({ event }: GuardArgs) => ('agent' in event ? event.agent : undefined);

const isFromHuman = (args: GuardArgs) => agentOf(args) === undefined;

const isFromItsWorker = (args: GuardArgs) =>
  args.context.claim !== undefined && agentOf(args)?.token === args.context.claim.token;

const senderAdded = (args: GuardArgs, { addedBy }: { addedBy?: string }) =>
  addedBy !== undefined && addedBy === agentOf(args)?.id;

/** An agent may block or cancel a task that it added, until that has come before a human. */
const mayStop = (args: GuardArgs) =>
  isFromHuman(args) || (senderAdded(args, args.context) && !args.context.handovers);

/** An attempt joins `attempts` as it ends. */
const isUnderWay = ({ attemptCount, attempts }: TaskContext, number: number) =>
  number === attemptCount && number > (attempts.at(-1)?.number ?? 0);

/** The task's own check, or else its board's. */
export const checkOf = ({ spec, terms }: TaskContext): string | undefined => spec.check ?? terms?.check;

const wasDispatched = ({ attempts }: TaskContext) => attempts.at(-1)?.job !== undefined;

const claimerIs =
  (verdict: 'gone' | 'unknown') =>
  ({ context, event }: GuardArgs) =>
    event.type === 'ownerProbed' && verdictOn(context.claim?.owner, event) === verdict;

const mergerIs =
  (verdict: 'gone' | 'unknown') =>
  ({ context, event }: GuardArgs) =>
    event.type === 'ownerProbed' && verdictOn(context.merging?.owner, event) === verdict;

/** The guards, actions and delays that the task chart names. */
export const taskSetup = setup({
  types,
  guards: {
    isEarly: ({ context, event }) => 'at' in event && (context.spec.notBefore ?? 0) > event.at,
    parentsAreDone: ({ context }) => context.waitingOn.length === 0,
    aParentIsNotDone: ({ context }) => context.waitingOn.length > 0,
    isParent: ({ context, event }) =>
      (event.type === 'link' && context.parents.includes(event.parent.id)) ||
      (event.type === 'unlink' && context.parents.includes(event.parent)),
    waitsOnThatParent: ({ context, event }) =>
      event.type === 'parentDone' && context.waitingOn.includes(event.parent),
    notesAreFull: ({ context: { notes, noteCount = 0 } }) => notes.length + noteCount >= MOST_NOTES,

    isFromHuman,
    isFromItsWorker,
    mayStop,
    /** A stop that comes too late must not take the task out of review, or end the next attempt. */
    mayBlock: ({ context, event }) =>
      mayStop({ context, event }) &&
      (event.type !== 'block' || event.attempt === undefined || isUnderWay(context, event.attempt)),
    /** A link only holds a task back, so an agent may make one if either end is its own. */
    mayLink: (args) =>
      isFromHuman(args) ||
      isFromItsWorker(args) ||
      senderAdded(args, args.context) ||
      (args.event.type === 'link' && senderAdded(args, args.event.parent)),

    noWorkerIsLeft: ({ context }) => context.claim === undefined,
    hasJob: ({ event }) => event.type === 'claim' && event.claim.job !== undefined,
    showsToken,
    showsEndedToken: ({ context, event }) =>
      event.type === 'record' && context.attempts.some(({ token }) => token === event.token),
    /** A supervised worker is gone when its processes are. Any other has stopped when it reports. */
    claimerHasStopped: (args) => showsToken(args) && args.context.claim?.job === undefined,
    isThisWorker: ({ context, event }) => 'job' in event && event.job === context.claim?.job?.id,
    claimerIsGone: claimerIs('gone'),
    claimerCannotBeProbed: claimerIs('unknown'),
    claimerHasNoProcess: ({ context }) => context.claim?.owner === undefined,
    boardReclaims: ({ context }) => context.terms?.reclaim === true,

    missedAPrompt,
    reportsMissedPrompt: (args) => showsToken(args) && missedAPrompt(args),
    workerWasLost: (args) => endedBy(args, 'lost'),
    /** Either cause stops the dispatcher too, so a retry that spends no budget cannot loop. */
    dispatcherStopped: (args) => endedBy(args, 'interrupted', 'cannotStart'),
    exitMeansReview: exitMeans('review'),
    exitMeansComplete: exitMeans('complete'),
    exitIsViolation: exitMeans('fail'),
    wasRateLimited: (args) => exitedWith(args, EXIT_RATE_LIMITED),
    wasMisconfigured: (args) => exitedWith(args, EXIT_MISCONFIGURED),
    mayWaitOutRateLimit: ({ context: { spent, terms } }) => spent.rateLimits < (terms?.rateLimits ?? 0),
    pausedForADay: ({ context: { pause } }) => (pause?.waitedMs ?? 0) >= PATIENCE_MS,
    limitWillReset: ({ context: { pause } }) => pause?.until !== undefined,

    needsChecking: ({ context }) =>
      wasDispatched(context) &&
      (context.spec.workspace?.type === 'worktree' || checkOf(context) !== undefined),
    /** With no command to run, the job starts only once the work is saved, and then has nothing left to lose. */
    checkPassed: (args) =>
      exitedWith(args, 0) || (checkOf(args.context) === undefined && endedBy(args, 'returned', 'crashed')),
    /** Nobody knows where a caller that claimed for itself has worked, so a human stands in for its check. */
    needsReview: ({ context }) =>
      context.attempts.at(-1)?.outcome === 'review' ||
      (context.spec.review ?? context.terms?.review ?? false) ||
      (checkOf(context) !== undefined && !wasDispatched(context)),
    /** A human who names no commit is taken to have seen the one that was sent to review. */
    sawTheTip: ({ context: { work }, event }) => {
      assertEvent(event, 'accept');
      const seen = event.commit ?? work?.commit;
      return seen === undefined || (event.tip ?? work)?.commit.startsWith(seen) === true;
    },

    isThisMerge: ({ context, event }) =>
      event.type === 'mergeEnded' && event.token === context.merging?.owner.token,
    mergerIsGone: mergerIs('gone'),
    mergerCannotBeProbed: mergerIs('unknown'),

    /** An attempt after a recovery is a trial, and gets no second chance. */
    budgetIsSpent: ({ context: { spent, terms } }) =>
      !terms ||
      spent.recoveries > 0 ||
      spent.failures >= terms.failures ||
      spent.violations >= terms.violations,
    recoveriesAreSpent: ({ context: { spent, terms } }) => spent.recoveries >= (terms?.recoveries ?? 0),
    /** It is a human's, and they have seen the latest attempt. */
    mayDecide: ({ context, event }) =>
      isFromHuman({ context, event }) &&
      (!('attempt' in event) || (event.attempt ?? context.attemptCount) === context.attemptCount),
    approvesNothing: ({ context: { block }, event }) =>
      event.type === 'unblock' &&
      event.approve === true &&
      (!block?.missed || block.missed.isQuestion === true || block.missed.hadApprovers === true),
  },
  delays: {
    itsTime: ({ context, event }) => (context.spec.notBefore ?? 0) - timeOf(event),
    lease: ({ context }) => context.terms?.leaseMs ?? 0,
    mergeLease: ({ context }) => context.merging?.leaseMs ?? 0,
    rateLimitWait: ({ context }) => context.terms?.rateLimitWaitMs ?? 0,
    wait: ({ context, event }) => (context.pause?.waitEndsAt ?? 0) - timeOf(event),
    limitReset: ({ context, event }) => (context.pause?.until ?? 0) - timeOf(event),
    coolDown: ({ context }) => (context.terms?.coolDownMs ?? 0) * 2 ** context.spent.recoveries,
  },
  actions: {
    receipt: emit((_, { status }: { status: TaskReceiptStatus }) => ({ type: 'receipt' as const, status })),

    recordOrigin: assign(({ event }) => {
      assertEvent(event, 'add');
      const { at: addedAt, agent, children = [], hasNoBody } = event;
      return { addedAt, addedBy: agent?.id, children, hasNoBody };
    }),
    addParents: assign(({ context, event }) => {
      assertEvent(event, ['add', 'link']);
      const added = event.type === 'add' ? event.parents : [event.parent];
      return {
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
    addChildren: assign(({ context, event }) => {
      assertEvent(event, 'addChildren');
      return { children: [...new Set(context.children.concat(event.children))] };
    }),
    tellChildren: enqueueActions(({ context: { children }, enqueue }) => {
      if (children.length > 0) enqueue.emit({ type: 'done', children });
    }),
    countNote: assign(({ context: { noteCount = 0 }, event }) => {
      assertEvent(event, ['comment', 'unblock', 'requestChanges']);
      return event.text ? { noteCount: noteCount + 1 } : {};
    }),

    beginAttempt: assign(({ context, event }) => {
      assertEvent(event, 'claim');
      return {
        claim: { startedAt: event.at, ...event.claim },
        terms: event.terms,
        work: undefined,
        attemptCount: context.attemptCount + 1,
      };
    }),
    passOnHeartbeat: enqueueActions(({ context: { claim }, enqueue }) => {
      if (claim?.job) enqueue.emit({ type: 'workerAlive', job: claim.job.id });
    }),
    amendClaim: assign(({ context: { claim }, event }) => {
      assertEvent(event, 'record');
      return { claim: claim && withRecorded(claim, event) };
    }),
    amendAttempt: assign(({ context: { attempts }, event }) => {
      assertEvent(event, 'record');
      return {
        attempts: attempts.map((one) => (one.token === event.token ? withRecorded(one, event) : one)),
      };
    }),
    /** Its job then ends as one that could not be started. */
    stopUnusableWorker: enqueueActions(({ context: { claim }, event, enqueue }) => {
      assertEvent(event, 'cannotWork');
      if (claim?.job) enqueue.emit({ type: 'workerUnusable', job: claim.job.id, reason: event.text });
    }),
    endAttempt: enqueueActions(({ context, event, enqueue }, { outcome }: { outcome: AttemptOutcome }) => {
      const { claim, terms, attemptCount: number } = context;
      if (!claim || !terms) return;
      const job = claim.job?.id;
      const record = {
        number,
        worker: claim.worker,
        token: claim.token,
        job,
        startedAt: claim.startedAt,
        endedAt: timeOf(event),
        outcome,
        text: attemptText(event, outcome),
        conversation: claim.conversation,
        usage: claim.usage,
      };
      const { attempts, earlierUsage } = context;
      const dropped = attempts.length < KEPT_ATTEMPTS ? undefined : attempts[0];
      // A claimer that was overruled, and a worker that has only reported, may still be at work.
      const lingers = job ? event.type !== 'workerEnded' : 'by' in event;
      enqueue.assign({
        attempts: [...attempts, record].slice(-KEPT_ATTEMPTS),
        earlierUsage: dropped && sumUsage(earlierUsage ? [earlierUsage, dropped.usage] : [dropped.usage]),
        claim: lingers ? claim : undefined,
      });
      enqueue.emit({
        type: 'attemptEnded',
        job: lingers ? job : undefined,
        windDownMs: terms.windDownMs,
        // A limit may come before the agent has made the call, and the human has gone to bed again.
        keepsApproval: outcome === 'paused',
      });
      if (lingers && !job)
        enqueue.raise({ type: 'windDownOver' }, { id: WIND_DOWN_TIMER, delay: terms.windDownMs });
    }),
    stopJob: enqueueActions(({ context: { claim }, enqueue }) => {
      if (claim?.job) enqueue.emit({ type: 'overruled', job: claim.job.id });
    }),
    forgetWorker: enqueueActions(({ enqueue }) => {
      enqueue.assign({ claim: undefined });
      enqueue.cancel(WIND_DOWN_TIMER);
      enqueue.emit({ type: 'workerGone' });
    }),

    beginCheck: assign(({ context: { attempts }, event }) => {
      assertEvent(event, 'beginCheck');
      const checked = attempts.slice(-1).map((attempt) => ({ ...attempt, checkJob: event.claim.job?.id }));
      return {
        claim: { startedAt: event.at, ...event.claim },
        attempts: [...attempts.slice(0, -1), ...checked],
      };
    }),
    recordWork: assign(({ context, event }) => {
      assertEvent(event, ['workSaved', 'accept']);
      return { work: event.type === 'workSaved' ? event.work : (event.tip ?? context.work) };
    }),
    /** The next worker reads why in its briefing. */
    rejectAttempt: assign(({ context, event }, { outcome }: { outcome: AttemptOutcome }) => {
      assertEvent(event, ['workerEnded', 'workLeftBehind']);
      const text =
        event.type === 'workerEnded'
          ? `Its check failed: ${checkOf(context) ?? 'saving its work'}\n${attemptText(event, outcome)}`
          : event.text;
      const amended = context.attempts.slice(-1).map((attempt) => ({ ...attempt, outcome, text }));
      return { attempts: [...context.attempts.slice(0, -1), ...amended] };
    }),
    recordReviewed: assign(({ context, event }) => {
      assertEvent(event, 'requestChanges');
      return { reviewed: (event.tip ?? context.work)?.commit };
    }),
    beginMerge: assign(({ event }) => {
      assertEvent(event, 'merge');
      return { merging: { by: event.by, owner: event.owner, leaseMs: event.leaseMs } };
    }),
    forgetMerge: assign({ merging: undefined }),
    recordCutShort: assign({ mergeWasCutShort: true }),
    recordMerge: assign(({ event }) => {
      assertEvent(event, 'merged');
      return {
        merged: { into: event.into, commit: event.commit, by: event.by, at: event.at },
        mergeWasCutShort: undefined,
      };
    }),

    spend: assign(({ context: { spent } }, { budget }: { budget: keyof Spent }) => ({
      spent: { ...spent, [budget]: spent[budget] + 1 },
    })),
    refillBudgets: assign({ spent: NOTHING_SPENT, pause: undefined }),

    beginPause: assign(({ context: { claim, terms, pause }, event }) => {
      assertEvent(event, 'pause');
      const { text: reason, at, resetsAt } = event;
      const agent = claim?.agent ?? claim?.worker ?? '';
      return {
        pause: nextPause(pause, { agent, reason, at, resetsAt, firstWaitMs: terms?.rateLimitWaitMs ?? 0 }),
      };
    }),
    forgetPause: assign({ pause: undefined }),
    resumeOthers: enqueueActions(({ context: { pause }, event, enqueue }) => {
      assertEvent(event, 'unblock');
      if (pause) enqueue.emit({ type: 'pauseEnded', agent: pause.agent, by: event.by });
    }),
    recordLongPause: assign(({ context: { pause } }) => ({
      block: { reason: `It has waited a day for the usage limit of ${pause?.agent}. ${pause?.reason}` },
    })),

    countHandover: assign({ handovers: ({ context }) => (context.handovers ?? 0) + 1 }),
    recordBlock: assign(({ context, event }) => {
      assertEvent(event, ['block', 'raiseHand', 'workLeftBehind']);
      return {
        block: {
          reason: event.text,
          by: 'by' in event ? event.by : 'token' in event ? context.attempts.at(-1)?.worker : undefined,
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
    recordTrip: assign(({ context, event }) => ({
      block: {
        reason: `Attempt ${context.attemptCount} tripped the breaker. ${lastFailure(context, event)}`,
      },
    })),
    approveMissedCall: enqueueActions(({ context: { block }, event, enqueue }) => {
      assertEvent(event, 'unblock');
      if (event.approve && block?.missed)
        enqueue.emit({ type: 'approvedOnce', prompt: block.missed.id, by: event.by });
    }),
    clearBlock: assign({ block: undefined }),
  },
});
