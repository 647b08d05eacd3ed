import { isoTime, type IsoTime } from '../../base/format-time.js';
import { fromJsonText } from '../../base/json-text.js';
import { latestRun, type PromptRequest } from '../../machines/prompt/protocol.js';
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
  choices?: string[];
  meta?: unknown;
  /** The conch that it is asked on. It is `queued` until its session has the floor. */
  conch?: string;
  state: PromptState;
  /** Whether asking again finds this prompt. Without a key, nobody can come back for it. */
  keyed: boolean;
  /** Its asker wants an answer for this call alone, so an approval with `remember` is `invalid`. */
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
  /** It is running, and its runner has let the lease lapse. */
  overdue?: true;
  /** While its outcome is unknown: the number of the run that this is about, from 1. `settle` can name it. */
  run?: number;
}

/** @internal */
export async function viewPrompt(reader: ActorReader, prompt: StoredPrompt): Promise<Prompt> {
  const { request, raisedAt, floor, decision } = prompt.snapshot.context;
  const [requested, edited, meta] = await Promise.all([
    readRequestedInput(reader, prompt),
    readEditedInput(reader, prompt),
    reader.json(prompt, 'meta'),
  ]);
  return {
    id: prompt.id,
    kind: request.kind,
    session: request.session,
    title: request.title,
    tool: request.tool,
    input: fromJsonText(edited ?? requested),
    requestedInput: edited === undefined ? undefined : fromJsonText(requested),
    choices: request.choices && [...request.choices],
    meta,
    conch: request.conch?.name,
    state: stateOf(prompt),
    keyed: request.identity !== undefined,
    rememberable: request.rememberable,
    offer: structuredClone(request.offer),
    raisedAt: isoTime(raisedAt),
    expiresAt: isoTime(
      floor ? floor.givenAt + request.expiresInMs : raisedAt + (request.conch?.waitMs ?? request.expiresInMs),
    ),
    decidedAt: decision && isoTime(decision.at),
    ...byAndReason(prompt),
    answer: decision?.type === 'reply' ? decision.text : undefined,
    overdue: prompt.snapshot.matches({ running: 'overdue' }) || undefined,
    run: prompt.snapshot.matches('unknown') ? latestRun(prompt.snapshot.context) : undefined,
  };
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
