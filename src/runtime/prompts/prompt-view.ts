import { isoTime, type IsoTime } from '../../base/format-time.js';
import { fromJsonText } from '../../base/json-text.js';
import { nextEscalationAt, votersOf } from '../../machines/prompt/approvers.js';
import { decisionsOf } from '../../machines/prompt/decisions.js';
import {
  inputTag,
  latestRun,
  type PromptContext,
  type PromptRequest,
} from '../../machines/prompt/protocol.js';
import { isForThisCallAlone } from '../../machines/prompt/terms.js';
import { tallyOf } from '../../machines/prompt/votes.js';
import { damagedActor } from '../engine/actor-codec.js';
import { topStateOf } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { StoredPrompt } from './prompt-kind.js';
import { readEditedInput, readRequestedInput } from './prompt-payloads.js';

export const PROMPT_STATES = [
  'queued',
  'pending',
  'approved',
  'running',
  'unknown',
  'succeeded',
  'failed',
  'answered',
  'denied',
  'expired',
  'cancelled',
] as const;

export type PromptState = (typeof PROMPT_STATES)[number];

/** One set of a prompt's approvers, and how far it has come. */
export interface PromptApprovers {
  /** Who may answer now, escalations included. */
  groups: string[];
  people: string[];
  /** How many votes it takes, and whose it has. While a call's outcome is unknown, both are about settling it. */
  count: number;
  votes: string[];
  /** The escalations so far. */
  escalations: { at: IsoTime; group?: string; people?: string[] }[];
  /** When the next escalation is due. */
  escalatesAt?: IsoTime;
}

/** One line of a prompt's record. */
export interface PromptDecision {
  type: 'approve' | 'deny' | 'reply' | 'settle' | 'expire';
  /** A person's name, or `rule`, `grant`, `session` or `clock`. */
  by: string;
  at: IsoTime;
  reason?: string;
  /** The way by which a person's answer came, such as `cli` or `slack`. */
  via?: string;
  /** The groups that made the person an approver. */
  groups?: string[];
  /** The input that it was about, as the journal names it. */
  inputDigest: string;
  /** It changed the input. `get` gives the new one as `input`. */
  edited?: true;
  input?: unknown;
  /** It was a vote that fell short. */
  counted?: true;
  /** It made a grant, which has the prompt's id. */
  remember?: 'session' | 'always' | 'project';
  answer?: string;
  as?: 'done' | 'retry';
}

/** A prompt as a human sees it. Its texts come from an agent: show them as text. */
export interface Prompt {
  id: string;
  kind: PromptRequest['kind'];
  session: string;
  title: string;
  tool?: string;
  /** What runs if it is approved: the human's edit, if there is one. */
  input?: unknown;
  /** What the agent asked for, when a human has edited it. */
  requestedInput?: unknown;
  /** Names `input` in at most 20 characters. An answer that passes it back counts for no other. */
  digest: string;
  choices?: string[];
  /** Each of these must have its votes. Without any, anybody may answer. */
  approvers?: PromptApprovers[];
  /** The `requester` of each request that shares this prompt. */
  requesters?: string[];
  editable?: false;
  meta?: unknown;
  /** The conch that it is asked on. It is `queued` until its session has the floor. */
  conch?: string;
  state: PromptState;
  /** Whether asking again finds this prompt. Without a key, nobody can come back for it. */
  keyed: boolean;
  /** It has approvers, or its asker wants an answer for this call alone, so an approval with `remember` is `invalid`. */
  rememberable?: false;
  /** What `remember: 'project'` would grant: the commands that begin with these words, in that project. */
  offer?: { project: string; words: string[]; unsandboxed?: true };
  raisedAt: IsoTime;
  expiresAt: IsoTime;
  decidedAt?: IsoTime;
  /** A person's name, or `rule`, `grant`, `session` or `clock`. */
  by?: string;
  reason?: string;
  answer?: string;
  /** It is approved, nobody has run it for too long, and so it is in the inbox. `advice` says what to start. */
  notRun?: { lapsesAt: IsoTime; advice: string };
  /** It is running, and its runner has let the lease lapse. */
  overdue?: true;
  /** While its outcome is unknown: the number of the run that this is about, from 1. `settle` can name it. */
  run?: number;
  /** Oldest first. Nothing changes or drops one. */
  decisions: PromptDecision[];
  /** A prune has dropped its inputs, its `meta` and its result. */
  pruned?: true;
  /** How a guarded call ended. Only `get` gives it. */
  result?:
    | { status: 'succeeded'; value: unknown; valueKept?: false }
    | { status: 'failed'; error: { name: string; message: string; code?: string | number } };
}

/** @internal */
export async function viewPrompt(reader: ActorReader, prompt: StoredPrompt): Promise<Prompt> {
  const [requested, edited, meta] = await Promise.all([
    readRequestedInput(reader, prompt),
    readEditedInput(reader, prompt),
    reader.json(prompt, 'meta'),
  ]);
  return viewPromptWith(prompt, { requested, edited, meta });
}

/** @internal For a caller that has the payloads. The inputs are JSON. */
export function viewPromptWith(
  prompt: StoredPrompt,
  { requested, edited, meta }: { requested: string | undefined; edited?: string; meta: unknown },
): Prompt {
  const { context } = prompt.snapshot;
  const { request, raisedAt, floor, decision } = context;
  return {
    id: prompt.id,
    kind: request.kind,
    session: request.session,
    title: request.title,
    tool: request.tool,
    input: fromJsonText(edited ?? requested),
    requestedInput: edited === undefined ? undefined : fromJsonText(requested),
    digest: inputTag(context),
    choices: request.choices && [...request.choices],
    approvers: viewApprovers(prompt),
    requesters: context.requesters && [...context.requesters],
    editable: context.editable,
    meta,
    conch: request.conch?.name,
    state: stateOf(prompt),
    keyed: request.identity !== undefined,
    rememberable: isForThisCallAlone(context) ? false : undefined,
    offer: isForThisCallAlone(context) ? undefined : structuredClone(request.offer),
    raisedAt: isoTime(raisedAt),
    expiresAt: isoTime(
      floor ? floor.givenAt + request.expiresInMs : raisedAt + (request.conch?.waitMs ?? request.expiresInMs),
    ),
    decidedAt: decision && isoTime(decision.at),
    ...byAndReason(prompt),
    answer: decision?.type === 'reply' ? decision.text : undefined,
    notRun: prompt.snapshot.hasTag('notRun')
      ? { lapsesAt: isoTime(prompt.row.dueAt ?? raisedAt), advice: whatToStart(prompt) }
      : undefined,
    overdue: prompt.snapshot.matches({ running: 'overdue' }) || undefined,
    run: prompt.snapshot.matches('unknown') ? latestRun(context) : undefined,
    decisions: viewDecisions(context),
    pruned: context.pruned && true,
  };
}

function whatToStart({ snapshot, watchers }: StoredPrompt): string {
  const { deferral, identity } = snapshot.context.request;
  if (deferral)
    return `Start a process that calls runDeferred, from handraise/${deferral.framework}, with this tool.`;
  if (watchers) return 'Start a process that gives the machine that asked to hr.actors.';
  return identity === undefined
    ? 'Its asker gave no key, so it cannot come back for it after a restart. Take the approval back, and have it asked afresh.'
    : 'Start its asker again, or resume its run. The call runs when that repeats it.';
}

function viewApprovers({ snapshot }: StoredPrompt): PromptApprovers[] | undefined {
  return snapshot.context.quorums?.map((quorum) => {
    const { votes, count } = tallyOf(
      quorum,
      snapshot.matches('unknown') ? { type: 'settle', as: 'retry' } : { type: 'approve' },
    );
    const escalatesAt = snapshot.hasTag('awaitsAnswer') ? nextEscalationAt(quorum) : undefined;
    return {
      ...votersOf(quorum),
      count,
      votes: [...votes],
      escalations: quorum.escalatedAt.map((at, index) => {
        const { group, people } = quorum.wanted.escalate[index] ?? {};
        return { at: isoTime(at), group, people: people && [...people] };
      }),
      escalatesAt: escalatesAt === undefined ? undefined : isoTime(escalatesAt),
    };
  });
}

/** @internal */
export function viewDecisions(context: PromptContext): PromptDecision[] {
  const digestOf = (entry?: { editedInputDigest?: string }) =>
    entry?.editedInputDigest ?? context.request.inputDigest;
  // A request that forbids edits undoes one, and the next voter has then changed nothing.
  const isEdit = (digest: string, before: string) =>
    digest !== before && (context.editable !== false || digest !== context.request.inputDigest);
  return decisionsOf(context).map((entry, index, all) => ({
    type: entry.type,
    by: entry.by,
    at: isoTime(entry.at),
    reason: entry.reason,
    via: entry.via,
    groups: entry.groups && [...entry.groups],
    inputDigest: digestOf(entry),
    edited: (entry.type === 'approve' && isEdit(digestOf(entry), digestOf(all[index - 1]))) || undefined,
    counted: entry.counted,
    remember: entry.type === 'approve' ? entry.remember?.scope : undefined,
    answer: entry.type === 'reply' ? entry.text : undefined,
    as: entry.type === 'settle' ? entry.as : undefined,
  }));
}

/** @internal */
export function stateOf({ row }: StoredPrompt): PromptState {
  const top = topStateOf(row.state);
  const state = PROMPT_STATES.find((name) => name === top);
  if (!state) throw damagedActor(row, `it is stored in the state "${row.state}"`);
  return state;
}

/** @internal Who brought the prompt to where it is, and why. */
export function byAndReason({ snapshot }: StoredPrompt): { by?: string; reason?: string } {
  const { remark, decision } = snapshot.context;
  // Whoever approved a call stands behind how it ran, but not behind its being withdrawn.
  const decider = snapshot.matches('cancelled') ? undefined : decision?.by;
  return { by: remark?.by ?? decider, reason: remark?.reason ?? decision?.reason };
}
