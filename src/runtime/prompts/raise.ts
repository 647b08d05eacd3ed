import { anyAborted } from '../../base/abort.js';
import { HandraiseError } from '../../base/error.js';
import { loadValidator } from '../../base/json-schema.js';
import { fromJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import { randomId } from '../../base/random-id.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import type { GrantCoverage } from '../../machines/grant/machine.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { PromptRequest, Ruling } from '../../machines/prompt/protocol.js';
import { conchKind } from '../conch/conch-kind.js';
import type { Judgement } from '../config/policy/policy.js';
import { statesTagged } from '../engine/actor-kind.js';
import { GaveUp, ifGaveUp } from '../engine/stall.js';
import type { Transaction } from '../engine/transaction.js';
import { findGrant, oneUseOf } from './grant-kind.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import type { PreparedRequest } from './request.js';
import type { SessionContext } from './session-context.js';
import { isTaskSession } from './task-session.js';

const UNDECIDED_STATES = statesTagged(promptKind.machine, 'undecided');

export interface Raised {
  prompt: StoredPrompt;
  /** The prompt was there already. */
  joined: boolean;
}

/** Finds the request's prompt, or stores a new one. Returns nothing if it is withdrawn first. */
export async function raise(
  session: SessionContext,
  request: PreparedRequest,
  signals: readonly AbortSignal[],
  waitLimit: WaitLimit,
): Promise<Raised | undefined> {
  const { stored, payloads } = request;
  const turnToken = stored.conch && session.conchClient(stored.conch.name).enclosingToken();
  let process: ProcessIdentity | undefined;
  // Any other request is queued within its call, where a later `cancel()` finds it.
  if (payloads.schema !== undefined || stored.conch) {
    session.unstored.add(request);
    try {
      // A schema that does not compile is the asker's mistake, so the asker hears of it, not the human who edits.
      if (payloads.schema !== undefined) await loadValidator(payloads.schema);
      if (stored.conch) process = await session.engine.processes.self();
      if (!session.unstored.has(request)) return undefined;
    } finally {
      session.unstored.delete(request);
    }
  }
  const judgement =
    stored.tool === undefined ? undefined : session.policy.judge(stored.tool, fromJsonText(payloads.input));
  const id = randomId();

  const findOrCreate = async (tx: Transaction): Promise<Raised | undefined> => {
    const earlier =
      stored.identity === undefined ? undefined : await tx.newestWithKey(promptKind, stored.identity);
    const found = earlier && !isReplaced(earlier, request) ? { prompt: earlier, joined: true } : undefined;
    // An asker that has given up must still not be told that nothing ran, if its call has.
    if (anyAborted(signals)) return found && mayHaveRun(found.prompt) ? found : undefined;
    if (found) return found;

    const ruling = await rulingFor(tx, request, judgement);
    const event = { type: 'raise', ruling, interactive: session.interactive, process, turnToken } as const;
    const { actor: prompt } = await tx.create(promptKind, { id, input: stored, payloads }, event);
    if (prompt.snapshot.hasTag('undecided')) await checkPendingLimit(tx, stored.session);
    // A link passes over a damaged conch, which would leave the prompt in no line. Reading it throws.
    if (stored.conch && prompt.snapshot.hasTag('undecided')) await tx.get(conchKind, stored.conch.name);
    return { prompt, joined: false };
  };
  try {
    return await session.engine.execute(findOrCreate, {
      lookup: { kind: promptKind, key: stored.identity },
      waitLimit,
      undo: (late) => late && session.withdrawals.tie(late.prompt.id, signals),
    });
  } catch (error) {
    if (!(error instanceof GaveUp)) throw error;
    const found = await findWithoutLock(session, request, waitLimit);
    if (anyAborted(signals)) return found && mayHaveRun(found.prompt) ? found : undefined;
    if (found) return found;
    throw error;
  }
}

/** For an asker that has given up on the lock. It can store nothing, but may have an earlier prompt to hear of. */
async function findWithoutLock(
  { engine }: SessionContext,
  request: PreparedRequest,
  waitLimit: WaitLimit,
): Promise<Raised | undefined> {
  const { identity, kind } = request.stored;
  if (identity === undefined) return undefined;
  const reading = engine.within(waitLimit, engine.stored.newestWithKey(promptKind, identity));
  // Only of a guarded call does `cancelled` claim what the store alone can tell: that it has not run.
  const earlier = await (kind === 'guard' ? reading : reading.catch(ifGaveUp));
  // A timer that is overdue cannot fire, and the prompt would be seen in a state that it has left.
  const isCurrent = earlier && (mayHaveRun(earlier) || (earlier.row.dueAt ?? Infinity) > engine.clock.now());
  return isCurrent && !isReplaced(earlier, request) ? { prompt: earlier, joined: true } : undefined;
}

function mayHaveRun({ snapshot }: StoredPrompt): boolean {
  const { runner, timesUnknown } = snapshot.context;
  return (runner ?? timesUnknown) !== undefined && !snapshot.hasTag('open');
}

function isReplaced({ snapshot }: StoredPrompt, request: PreparedRequest): boolean {
  // A task keeps its session, so a later attempt would otherwise replay what an earlier one missed.
  const { renew = isTaskSession(request.stored.session) } = request;
  return snapshot.hasTag('vacated') || (renew && snapshot.hasTag('renewable'));
}

/** A grant answers only what the rules would ask about. */
async function rulingFor(
  tx: Transaction,
  { stored: request, alwaysAsk }: PreparedRequest,
  judgement: Judgement | undefined,
): Promise<Ruling> {
  if (judgement?.effect === 'deny' || (judgement?.effect === 'allow' && !alwaysAsk))
    return { ...judgement, by: 'rule' };
  const isDoubtful = judgement?.effect === 'ask' && judgement.doubtful;
  // A grant for one use is a human's answer to this very call.
  const coverages = coveragesOf(request, isDoubtful).filter(({ once }) => once || !alwaysAsk);
  const grant = coverages.length > 0 ? await findGrant(tx, coverages) : undefined;
  if (!grant) return { effect: 'ask' };
  await tx.send(grant, { type: 'use', by: request.session });
  return {
    effect: 'allow',
    by: 'grant',
    reason: `Allowed by grant ${grant.id}, from ${grant.snapshot.context.grantedBy}.`,
  };
}

/** The grants that would answer the request. */
function coveragesOf(request: PromptRequest, isDoubtful: boolean): GrantCoverage[] {
  const { kind, tool, session, inputDigest } = request;
  const coverages = kind !== 'question' && isTaskSession(session) ? [oneUseOf(request)] : [];
  if (tool === undefined) return coverages;
  coverages.push({ tool, session, inputDigest }, { tool, inputDigest });
  // Where a deny rule may apply, only an approval of this very input will do.
  if (!isDoubtful) coverages.push({ tool, session }, { tool });
  return coverages;
}

async function checkPendingLimit(tx: Transaction, session: string): Promise<void> {
  const most = limits.pendingPromptsPerSession;
  if ((await tx.count(promptKind, { session, states: UNDECIDED_STATES })) <= most) return;
  throw new HandraiseError(
    'limit_exceeded',
    `The limit is ${most.toLocaleString('en')} pending prompts per session, and "${session}" has that many. Answer some, or cancel the session.`,
  );
}
