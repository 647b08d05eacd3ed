import { anyAborted } from '../../base/abort.js';
import { HandraiseError } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import { randomId } from '../../base/random-id.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import type { GrantCoverage } from '../../machines/grant/machine.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { PromptRequest, Ruling, Terms } from '../../machines/prompt/protocol.js';
import { hadNobodyToAsk } from '../../machines/prompt/decisions.js';
import { termsOf, tightened } from '../../machines/prompt/terms.js';
import { conchKind } from '../conch/conch-kind.js';
import { rulesAgainstEdits, type CallFacts, type Judgement } from '../config/policy/policy.js';
import { statesTagged } from '../engine/actor-kind.js';
import { GaveUp, ifGaveUp } from '../engine/stall.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Transaction } from '../engine/transaction.js';
import { giveBack, type CallClaim, type Claimer } from './call-claims.js';
import { findGrant, grantedInputOf, grantedPrefixes, oneUseOf } from './grant-kind.js';
import { checkTerms, expiryFor } from './check-terms.js';
import { judge, termsWith } from './judging.js';
import { unlessSuperseded } from './own-key.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import type { PromptPayloads } from './prompt-payloads.js';
import type { PreparedRequest } from './request.js';
import type { SessionContext } from './session-context.js';
import { isTaskSession } from './task-session.js';

const UNDECIDED_STATES = statesTagged(promptKind.machine, 'undecided');
const ASK = { effect: 'ask' } as const;

export interface Raised {
  prompt: StoredPrompt;
  /** The prompt was there already. */
  joined: boolean;
  /** Made later in the same commit. The asker must run the call, or give this back. */
  claim?: CallClaim | undefined;
}

/** Finds the request's prompt, or stores a new one. Returns nothing if it is withdrawn first. */
export async function raise(
  session: SessionContext,
  request: PreparedRequest,
  signals: readonly AbortSignal[],
  waitLimit: WaitLimit,
  claimer?: Claimer,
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
  const asker = { judgement: judgeRequest(session, request), id: randomId(), process, turnToken };

  const findOrCreate = async (tx: Transaction): Promise<Raised | undefined> => {
    const earlier = await earlierOf(tx, request);
    if (!anyAborted(signals)) return joinOrCreate(tx, session, request, earlier, asker);
    // An asker that has given up must still not be told that nothing ran, if its call has.
    return earlier && mayHaveRun(earlier) ? { prompt: earlier, joined: true } : undefined;
  };
  // Last, so that a `cancel()` or a stricter request that is already queued still comes first.
  const claimIfAllowed = async (tx: Transaction, raised: Raised | undefined) =>
    raised && !raised.joined && raised.prompt.snapshot.hasTag('claimable') && !anyAborted(signals)
      ? { claim: await claimer?.(tx, raised.prompt), ...raised }
      : raised;
  try {
    const raised = await session.engine.execute(findOrCreate, {
      lookup: { kind: promptKind, key: stored.identity },
      waitLimit,
      last: claimer && claimIfAllowed,
      undo(late) {
        if (late?.claim) giveBack(session, late.claim);
        if (late) session.withdrawals.tie(late.prompt.id, signals);
      },
    });
    // Awaited, since an asker that does not wait for the answer may be gone a moment later.
    if (raised && session.warnIfUnserved) await session.warnIfUnserved(raised.prompt);
    return raised;
  } catch (error) {
    if (!(error instanceof GaveUp)) throw error;
    const found = await findWithoutLock(
      session,
      request,
      termsWith(request.terms, asker.judgement),
      waitLimit,
    );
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
  const asker = { judgement: judgeRequest(session, request), id: randomId() };
  const raised = await joinOrCreate(tx, session, request, await earlierOf(tx, request), asker);
  tx.afterCommit(() => void session.warnIfUnserved?.(raised.prompt));
  return raised;
}

/** Joins a prompt that the request has found by other means than its identity. */
export function joinWithin(
  tx: Transaction,
  session: SessionContext,
  request: PreparedRequest,
  prompt: StoredPrompt,
): Promise<StoredPrompt> {
  return join(tx, session, prompt, termsWith(request.terms, judgeRequest(session, request)));
}

function judgeRequest(
  { policy }: SessionContext,
  { stored, terms, payloads }: PreparedRequest,
  granted?: CallFacts['granted'],
): Judgement | undefined {
  if (stored.tool === undefined) return undefined;
  return judge(
    policy,
    { request: stored, requesters: terms?.requesters },
    fromJsonText(payloads.input),
    granted,
  );
}

const earlierOf = async (tx: Transaction, { stored }: PreparedRequest) =>
  stored.identity === undefined
    ? undefined
    : unlessSuperseded(await tx.newestWithKey(promptKind, stored.identity), stored);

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
  let terms = termsWith(request.terms, judgement);
  const found = earlier && !(await isReplaced(tx, session, earlier, request, terms)) ? earlier : undefined;
  if (found && canJoin(session, found))
    return { prompt: terms ? await join(tx, session, found, terms) : found, joined: true };
  if (earlier && terms && fallsShort(earlier, terms)) {
    await tx.send(earlier, { type: 'insist', terms });
    // The earlier asker will join the new prompt, which must be no weaker than its own was.
    terms = { ...terms, ...termsOf(tightened(earlier.snapshot.context, terms, tx.at)) };
  }

  // Another asker's question stays open. This one, with nobody to ask, is denied in a prompt of its own.
  const { ruling, offer }: Ruled = found
    ? { ruling: ASK }
    : await judgeWithGrants(
        tx,
        session,
        terms === request.terms ? request : { ...request, terms },
        judgement,
      );
  let input = found ? { ...stored, identity: undefined } : offer ? { ...stored, offer } : stored;
  if (terms?.approvers) input = { ...input, expiresInMs: expiryFor(tx, session, request, terms.approvers) };
  const forEdits = ruling.effect === 'ask' && rulesForEdits(session, stored);
  const event = {
    type: 'raise',
    ruling,
    terms,
    interactive: session.interactive,
    process,
    turnToken,
  } as const;
  const { actor: prompt } = await tx.create(
    promptKind,
    { id, input, payloads: { ...forEdits, ...payloads } },
    event,
  );
  if (prompt.snapshot.hasTag('undecided')) await checkPendingLimit(tx, stored.session);
  if (terms) await checkTerms(tx, prompt, session.config);
  // A link passes over a damaged conch, which would leave the prompt in no line. Reading it throws.
  if (stored.conch && prompt.snapshot.hasTag('undecided')) await tx.get(conchKind, stored.conch.name);
  return { prompt, joined: false };
}

async function join(
  tx: Transaction,
  { config }: SessionContext,
  prompt: StoredPrompt,
  terms: Terms | undefined,
): Promise<StoredPrompt> {
  if (!terms || !needsTightening(prompt, terms)) return prompt;
  const { actor } = await tx.send(prompt, { type: 'tighten', terms });
  await checkTerms(tx, actor, config);
  return actor;
}

const needsTightening = ({ snapshot }: StoredPrompt, terms: Terms) =>
  snapshot.can({ type: 'tighten', terms, at: 0 });

const fallsShort = ({ snapshot }: StoredPrompt, terms: Terms) =>
  snapshot.can({ type: 'insist', terms, at: 0 });

/** For an asker that has given up on the lock. It can store nothing, but may have an earlier prompt to hear of. */
async function findWithoutLock(
  session: SessionContext,
  request: PreparedRequest,
  terms: Terms | undefined,
  waitLimit: WaitLimit,
): Promise<Raised | undefined> {
  const { engine } = session;
  const { identity, kind } = request.stored;
  if (identity === undefined) return undefined;
  const reading = engine.within(waitLimit, engine.stored.newestWithKey(promptKind, identity));
  // Only of a guarded call does `cancelled` claim what the store alone can tell: that it has not run.
  const newest = await (kind === 'guard' ? reading : reading.catch(ifGaveUp));
  const earlier = unlessSuperseded(newest, request.stored);
  // A timer that is overdue cannot fire, and the prompt would be seen in a state that it has left.
  const isCurrent = earlier && (mayHaveRun(earlier) || (earlier.row.dueAt ?? Infinity) > engine.clock.now());
  if (!isCurrent || !canJoin(session, earlier)) return undefined;
  if (terms && !mayHaveRun(earlier) && needsTightening(earlier, terms)) return undefined;
  const isOutdated = await engine.within(
    waitLimit,
    isReplaced(engine.stored, session, earlier, request, terms),
  );
  return isOutdated ? undefined : { prompt: earlier, joined: true };
}

/** Kept with a prompt that a human may edit, since the process that takes the edit may lack the asker's rules. */
function rulesForEdits({ config, callForm }: SessionContext, { tool }: PromptRequest): PromptPayloads {
  const names = [tool, callForm?.bareName].filter((name) => name !== undefined);
  const rules = [...new Set(names.flatMap((name) => rulesAgainstEdits(name, config.rules)))];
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
  { renew }: PreparedRequest,
  terms: Terms | undefined,
): Promise<boolean> {
  if (earlier.snapshot.hasTag('vacated')) return true;
  // A task keeps its session, so a later attempt would otherwise replay what an earlier one missed.
  if (earlier.snapshot.hasTag('renewable')) return renew ?? session.belongsToTask(reader, session.name);
  if (hadNobodyToAsk(earlier.snapshot.context)) return session.belongsToTask(reader, session.name);
  return terms !== undefined && fallsShort(earlier, terms);
}

interface Ruled {
  ruling: Ruling;
  offer?: PromptRequest['offer'];
}

/** Where no grant of the whole input answers, the prefixes that are granted in the call's project join the rules. */
async function judgeWithGrants(
  tx: Transaction,
  session: SessionContext,
  request: PreparedRequest,
  judgement: Judgement | undefined,
): Promise<Ruled> {
  // The chart would take no grant's answer, and one for a single use would be spent for nothing.
  if (request.terms?.approvers && judgement?.effect !== 'deny') return { ruling: ASK };
  const ruling = await rulingFor(tx, request, judgement);
  const { place } = session;
  const { tool, tenant, rememberable } = request.stored;
  if (ruling.effect !== 'ask' || !place || tool === undefined || request.terms?.alwaysAsk) return { ruling };
  const granted = await grantedPrefixes(tx, { tool, tenant }, place.repository);
  const joined = granted.length > 0 ? judgeRequest(session, request, granted) : judgement;
  if (joined?.effect === 'allow') return { ruling: { ...joined, by: 'grant' } };
  return { ruling, offer: joined?.effect === 'ask' && rememberable !== false ? joined.offer : undefined };
}

/** A grant answers only what the rules would ask about. */
async function rulingFor(
  tx: Transaction,
  { stored: request, payloads, terms }: PreparedRequest,
  judgement: Judgement | undefined,
): Promise<Ruling> {
  const alwaysAsk = terms?.alwaysAsk;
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
  const { kind, tool, session, tenant, inputDigest } = request;
  // Only a real task has a grant for one use. The name merely saves looking for one in other sessions.
  const coverages = kind !== 'question' && isTaskSession(session) ? [oneUseOf(request)] : [];
  if (tool === undefined) return coverages;
  for (const digest of [inputDigest, grantedInputOf(tool, input)?.digest])
    if (digest) coverages.push({ tool, session, inputDigest: digest }, { tool, tenant, inputDigest: digest });
  // Where a deny rule may apply, or the call leaves its project, only an approval of this very input will do.
  if (!needsSameInput) coverages.push({ tool, session }, { tool, tenant });
  return coverages;
}

async function checkPendingLimit(tx: Transaction, session: string): Promise<void> {
  const most = limits.pendingPromptsPerSession;
  // An exact count would make all the asks of one session conflict, across hosts.
  if ((await tx.count(promptKind, { session, states: UNDECIDED_STATES, roughly: true })) <= most) return;
  throw new HandraiseError(
    'limit_exceeded',
    `The limit is ${most.toLocaleString('en')} pending prompts per session, and "${session}" has that many. Answer some, or cancel the session.`,
  );
}
