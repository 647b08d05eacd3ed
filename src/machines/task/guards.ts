import type { JobEndingCause } from '../job/ending.js';
import { verdictOn } from '../owner.js';
import { MOST_NOTES, type OnExit, type TaskContext, type TaskEvent } from './protocol.js';

interface Moment {
  context: TaskContext;
  event: TaskEvent;
}

// From sysexits.h: a temporary failure, and a fault in the configuration.
const EXIT_RATE_LIMITED = 75;
const EXIT_MISCONFIGURED = 78;

const endedBy = ({ event }: Moment, ...causes: JobEndingCause[]) =>
  event.type === 'workerEnded' && causes.includes(event.ending.cause);

const exitedWith = ({ event }: Moment, exitCode: number) =>
  event.type === 'workerEnded' && event.ending.cause === 'exited' && event.ending.exitCode === exitCode;

const exitMeans = (onExit: OnExit) => (moment: Moment) =>
  (exitedWith(moment, 0) || endedBy(moment, 'returned')) && moment.context.claim?.job?.onExit === onExit;

const showsToken = ({ context, event }: Moment) => 'token' in event && event.token === context.claim?.token;

const claimerIs =
  (verdict: 'gone' | 'unknown') =>
  ({ context, event }: Moment) =>
    event.type === 'ownerProbed' && verdictOn(context.claim?.owner, event) === verdict;

/** The facts that the task chart decides by. */
export const taskGuards = {
  isEarly: ({ context, event }: Moment) => 'at' in event && (context.spec.notBefore ?? 0) > event.at,
  parentsAreDone: ({ context }: Moment) => context.waitingOn.length === 0,
  aParentIsNotDone: ({ context }: Moment) => context.waitingOn.length > 0,
  isParent: ({ context, event }: Moment) =>
    (event.type === 'link' && context.parents.includes(event.parent.id)) ||
    (event.type === 'unlink' && context.parents.includes(event.parent)),
  waitsOnThatParent: ({ context, event }: Moment) =>
    event.type === 'parentDone' && context.waitingOn.includes(event.parent),
  notesAreFull: ({ context }: Moment) => context.notes.length >= MOST_NOTES,

  noWorkerIsLeft: ({ context }: Moment) => context.claim === undefined,
  hasJob: ({ event }: Moment) => event.type === 'claim' && event.claim.job !== undefined,
  showsToken,
  /** A supervised worker is gone when its processes are. Any other is gone when it says that it has stopped. */
  isLastWordOfClaimer: (moment: Moment) => showsToken(moment) && moment.context.claim?.job === undefined,
  isThisWorker: ({ context, event }: Moment) =>
    event.type === 'workerEnded' && event.job === context.claim?.job?.id,
  claimerIsGone: claimerIs('gone'),
  claimerCannotBeProbed: claimerIs('unknown'),
  claimerHasNoProcess: ({ context }: Moment) => context.claim?.owner === undefined,
  boardReclaims: ({ context }: Moment) => context.terms?.reclaim === true,

  missedAPrompt: ({ event }: Moment) => 'missed' in event && event.missed !== undefined,
  workerWasLost: (moment: Moment) => endedBy(moment, 'lost'),
  /** Both stop the dispatcher, so neither can repeat by itself. */
  dispatcherStopped: (moment: Moment) => endedBy(moment, 'interrupted', 'cannotStart'),
  exitMeansReview: exitMeans('review'),
  exitMeansComplete: exitMeans('complete'),
  exitIsViolation: exitMeans('fail'),
  wasRateLimited: (moment: Moment) => exitedWith(moment, EXIT_RATE_LIMITED),
  wasMisconfigured: (moment: Moment) => exitedWith(moment, EXIT_MISCONFIGURED),
  mayWaitOutRateLimit: ({ context: { spent, terms } }: Moment) => spent.rateLimits < (terms?.rateLimits ?? 0),

  /** An attempt after a recovery is a trial, and gets no second chance. */
  budgetIsSpent: ({ context: { spent, terms } }: Moment) =>
    !terms ||
    spent.recoveries > 0 ||
    spent.failures >= terms.failures ||
    spent.violations >= terms.violations,
  recoveriesAreSpent: ({ context: { spent, terms } }: Moment) => spent.recoveries >= (terms?.recoveries ?? 0),
  sawAnotherAttempt: ({ context, event }: Moment) =>
    'attempt' in event && event.attempt !== undefined && event.attempt !== context.attemptCount,
  approvesNothing: ({ context: { block }, event }: Moment) =>
    event.type === 'unblock' &&
    event.approve === true &&
    (!block?.missed || block.missed.isQuestion === true),
};
