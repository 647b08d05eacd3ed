import { anyAborted } from '../../base/abort.js';
import { HandraiseError } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import { randomId } from '../../base/random-id.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import type { GrantCoverage } from '../../machines/grant/machine.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { PromptRequest, Ruling } from '../../machines/prompt/protocol.js';
import { hadNobodyToAsk } from '../../machines/prompt/setup.js';
import { conchKind } from '../conch/conch-kind.js';
import { denyRulesFor, type Judgement } from '../config/policy/policy.js';
import { statesTagged } from '../engine/actor-kind.js';
import { GaveUp, ifGaveUp } from '../engine/stall.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Transaction } from '../engine/transaction.js';
import { findGrant, grantedInputOf, grantedPrefixes, oneUseOf } from './grant-kind.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import type { PromptPayloads } from './prompt-payloads.js';
import type { PreparedRequest } from './request.js';
import type { SessionContext } from './session-context.js';
import { isTaskSession } from './task-session.js';

const UNDECIDED_STATES = statesTagged(promptKind.machine, 'undecided');
const ASK = { effect: 'ask' } as const;
const INSIST = { type: 'insist' } as const;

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
  const { stored } = request;
  const turnToken = stored.conch && session.conchClient(stored.conch.name).enclosingToken();
  let process: ProcessIdentity | undefined;
  // Any other request is queued within its call, where a later `cancel()` finds it.
  if (stored.conch) {
    session.unstored.add(request);
    try {
      process = await session.engine.processes.self();
      if (!session.unstored.has(request)) return undefined;
    } finally {
      session.unstored.delete(request);
    }
  }
  const asker = { judgement: judge(session, request), id: randomId(), process, turnToken };

  const findOrCreate = async (tx: Transaction): Promise<Raised | undefined> => {
    const earlier = await earlierOf(tx, request);
    if (!anyAborted(signals)) return joinOrCreate(tx, session, request, earlier, asker);
    // An asker that has given up must still not be told that nothing ran, if its call has.
    return earlier && mayHaveRun(earlier) ? { prompt: earlier, joined: true } : undefined;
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

/** As `raise`, within a commit that is under way, for an asker that no process stands for. */
export async function raiseWithin(
  tx: Transaction,
  session: SessionContext,
  request: PreparedRequest,
): Promise<Raised> {
  const asker = { judgement: judge(session, request), id: randomId() };
  return joinOrCreate(tx, session, request, await earlierOf(tx, request), asker);
}

const judge = ({ policy }: SessionContext, { stored: { tool }, payloads }: PreparedRequest) =>
  tool === undefined ? undefined : policy.judge(tool, fromJsonText(payloads.input));

const earlierOf = (tx: Transaction, { stored: { identity } }: PreparedRequest) =>
  identity === undefined ? undefined : tx.newestWithKey(promptKind, identity);

interface Asker {
  judgement: Judgement | undefined;
  /** For a new prompt. */
  id: string;
  process?: ProcessIdentity;
  turnToken?: number;
}

async function joinOrCreate(
  tx: Transaction,
  session: SessionContext,
  request: PreparedRequest,
  earlier: StoredPrompt | undefined,
  { judgement, id, process, turnToken }: Asker,
): Promise<Raised> {
  const { stored, payloads } = request;
  const found = earlier && !(await isReplaced(tx, session, earlier, request)) ? earlier : undefined;
  if (found && canJoin(session, found)) return { prompt: found, joined: true };
  if (earlier && request.alwaysAsk) await tx.send(earlier, INSIST);

  // Another asker's question stays open. This one, with nobody to ask, is denied in a prompt of its own.
  const { ruling, offer }: Ruled = found
    ? { ruling: ASK }
    : await judgeWithGrants(tx, session, request, judgement);
  const input = found ? { ...stored, identity: undefined } : offer ? { ...stored, offer } : stored;
  const forEdits = ruling.effect === 'ask' && rulesForEdits(session, stored);
  const event = { type: 'raise', ruling, interactive: session.interactive, process, turnToken } as const;
  const { actor: prompt } = await tx.create(
    promptKind,
    { id, input, payloads: { ...forEdits, ...payloads } },
    event,
  );
  if (prompt.snapshot.hasTag('undecided')) await checkPendingLimit(tx, stored.session);
  // A link passes over a damaged conch, which would leave the prompt in no line. Reading it throws.
  if (stored.conch && prompt.snapshot.hasTag('undecided')) await tx.get(conchKind, stored.conch.name);
  return { prompt, joined: false };
}

/** For an asker that has given up on the lock. It can store nothing, but may have an earlier prompt to hear of. */
async function findWithoutLock(
  session: SessionContext,
  request: PreparedRequest,
  waitLimit: WaitLimit,
): Promise<Raised | undefined> {
  const { engine } = session;
  const { identity, kind } = request.stored;
  if (identity === undefined) return undefined;
  const reading = engine.within(waitLimit, engine.stored.newestWithKey(promptKind, identity));
  // Only of a guarded call does `cancelled` claim what the store alone can tell: that it has not run.
  const earlier = await (kind === 'guard' ? reading : reading.catch(ifGaveUp));
  // A timer that is overdue cannot fire, and the prompt would be seen in a state that it has left.
  const isCurrent = earlier && (mayHaveRun(earlier) || (earlier.row.dueAt ?? Infinity) > engine.clock.now());
  if (!isCurrent || !canJoin(session, earlier)) return undefined;
  const isOutdated = await engine.within(waitLimit, isReplaced(engine.stored, session, earlier, request));
  return isOutdated ? undefined : { prompt: earlier, joined: true };
}

/** Kept with a prompt that a human may edit, since the process that takes the edit may lack the asker's rules. */
function rulesForEdits({ config, callForm }: SessionContext, { tool }: PromptRequest): PromptPayloads {
  const names = [tool, callForm?.bareName].filter((name) => name !== undefined);
  const rules = [...new Set(names.flatMap((name) => denyRulesFor(name, config.rules)))];
  return {
    denyRules: rules.length > 0 ? JSON.stringify(rules) : undefined,
    callForm: callForm && JSON.stringify(callForm),
  };
}

function mayHaveRun({ snapshot }: StoredPrompt): boolean {
  const { runner, timesUnknown } = snapshot.context;
  const ranNothing = snapshot.hasTag('vacated') || snapshot.hasTag('renewable');
  return (runner ?? timesUnknown) !== undefined && !snapshot.hasTag('open') && !ranNothing;
}

function canJoin({ interactive }: SessionContext, { snapshot }: StoredPrompt): boolean {
  return interactive || !snapshot.hasTag('undecided');
}

/** Whether the request gets a new prompt, in place of the earlier one with its identity. */
async function isReplaced(
  reader: ActorReader,
  session: SessionContext,
  earlier: StoredPrompt,
  { renew, alwaysAsk }: PreparedRequest,
): Promise<boolean> {
  if (earlier.snapshot.hasTag('vacated')) return true;
  // A task keeps its session, so a later attempt would otherwise replay what an earlier one missed.
  if (earlier.snapshot.hasTag('renewable')) return renew ?? session.belongsToTask(reader, session.name);
  if (hadNobodyToAsk(earlier.snapshot.context)) return session.belongsToTask(reader, session.name);
  return alwaysAsk === true && earlier.snapshot.can({ ...INSIST, at: 0 });
}

interface Ruled {
  ruling: Ruling;
  offer?: PromptRequest['offer'];
}

/** Where no grant of the whole input answers, the prefixes that are granted in the call's project join the rules. */
async function judgeWithGrants(
  tx: Transaction,
  { policy, place }: SessionContext,
  request: PreparedRequest,
  judgement: Judgement | undefined,
): Promise<Ruled> {
  const ruling = await rulingFor(tx, request, judgement);
  const { tool, rememberable } = request.stored;
  if (ruling.effect !== 'ask' || !place || tool === undefined || request.alwaysAsk) return { ruling };
  const granted = await grantedPrefixes(tx, tool, place.repository);
  const joined =
    granted.length > 0 ? policy.judge(tool, fromJsonText(request.payloads.input), { granted }) : judgement;
  if (joined?.effect === 'allow') return { ruling: { ...joined, by: 'grant' } };
  return { ruling, offer: joined?.effect === 'ask' && rememberable !== false ? joined.offer : undefined };
}

/** A grant answers only what the rules would ask about. */
async function rulingFor(
  tx: Transaction,
  { stored: request, payloads, alwaysAsk }: PreparedRequest,
  judgement: Judgement | undefined,
): Promise<Ruling> {
  if (judgement?.effect === 'deny' || (judgement?.effect === 'allow' && !alwaysAsk))
    return { ...judgement, by: 'rule' };
  const needsSameInput = judgement?.effect === 'ask' && (judgement.doubtful || judgement.leaves === true);
  // A grant for one use is a human's answer to this very call.
  const coverages = coveragesOf(request, payloads.input, needsSameInput).filter(
    ({ once }) => once || !alwaysAsk,
  );
  const grant = coverages.length > 0 ? await findGrant(tx, coverages) : undefined;
  if (!grant) return { effect: 'ask' };
  await tx.send(grant, { type: 'use', by: request.session });
  return {
    effect: 'allow',
    by: 'grant',
    once: grant.snapshot.context.covers.once,
    reason: `Allowed by grant ${grant.id}, from ${grant.snapshot.context.grantedBy}.`,
  };
}

/** The grants that would answer the request. */
function coveragesOf(
  request: PromptRequest,
  input: string | undefined,
  needsSameInput: boolean,
): GrantCoverage[] {
  const { kind, tool, session, inputDigest } = request;
  // Only a real task has a grant for one use. The name merely saves looking for one in other sessions.
  const coverages = kind !== 'question' && isTaskSession(session) ? [oneUseOf(request)] : [];
  if (tool === undefined) return coverages;
  for (const digest of [inputDigest, grantedInputOf(tool, input)?.digest])
    if (digest) coverages.push({ tool, session, inputDigest: digest }, { tool, inputDigest: digest });
  // Where a deny rule may apply, or the call leaves its project, only an approval of this very input will do.
  if (!needsSameInput) coverages.push({ tool, session }, { tool });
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
