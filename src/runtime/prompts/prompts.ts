import * as z from 'zod';
import { nameArgument, oneOrMany, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { requireHuman, type Operator } from '../../base/operator.js';
import { WaitLimit, waitOptions, type WaitOptions } from '../../base/wait-limit.js';
import { isReservedName } from '../../machines/prompt/decisions.js';
import type { promptMachine } from '../../machines/prompt/machine.js';
import { personArgument } from '../config/policy/approvers.js';
import type { Context } from '../context.js';
import { statesTagged, statesWithin } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import { viewOf, type ActorView } from '../engine/handle.js';
import type { ActorFilter } from '../engine/store.js';
import { agentSessionKind } from './agent-session-kind.js';
import {
  draftApproval,
  draftDenial,
  draftReply,
  draftSettlement,
  type AnswerOptions,
  type ApproveOptions,
  type DenyOptions,
  type Draft,
  type Judges,
  type SettleOptions,
} from './answers.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';
import { viewWhole } from './whole-prompt.js';
import { PROMPT_STATES, viewPrompt, type Prompt, type PromptState } from './prompt-view.js';

export interface PromptFilter {
  /** `notRun` is the part of `approved` that has come back to the inbox. */
  state?: PromptState | 'notRun' | readonly (PromptState | 'notRun')[];
  session?: string;
  idPrefix?: string;
  /** The id of the last prompt of the page before. */
  after?: string;
  limit?: number;
}

/** What became of an answer. Only `recorded`, `counted` and `denied` changed anything. */
export interface PromptReceipt {
  /**
   * `counted`: it is a vote, and the prompt needs more. `forbidden`: this person may not answer it. `denied`: a deny
   * rule matches the edit, and has denied the prompt. `stale`: it is about an input that has been edited, or a run that
   * is not the latest. `running`: the runner of a call that is to be settled may still be at work.
   */
  status:
    | 'recorded'
    | 'counted'
    | 'forbidden'
    | 'duplicate'
    | 'conflict'
    | 'expired'
    | 'cancelled'
    | 'notFound'
    | 'invalid'
    | 'denied'
    | 'running'
    | 'stale';
  reason?: string;
}

const stateArgument = z.enum([...PROMPT_STATES, 'notRun']);

const promptFilter = z.lazy(() =>
  z.strictObject({
    state: oneOrMany(z.array(stateArgument)),
    session: nameArgument.optional(),
    idPrefix: nameArgument.optional(),
    after: nameArgument.optional(),
    limit: z.int().nonnegative().optional(),
  }),
);

const idArgument = z.string();

/** The human's side of prompts: finding them and answering them. It needs only the store. */
export class Prompts {
  readonly #engine: Engine;
  readonly #operator: Operator;
  readonly #judges: Judges;

  /** @internal */
  constructor({ engine, operator, policy, config }: Context) {
    this.#engine = engine;
    this.#operator = operator;
    this.#judges = { policy, config };
  }

  /** Oldest first. */
  async list(filter: PromptFilter = {}): Promise<Prompt[]> {
    return listPrompts(this.#engine, await storeFilterOf(this.#engine, filter));
  }

  /** With what a list leaves out for its size: the call's `result`, and the input of each edit in `decisions`. */
  async get(id: string): Promise<Prompt | undefined> {
    const prompt = await this.#engine.get(promptKind, parseArgument(idArgument, id, 'id'));
    return prompt && viewWhole(await this.#engine.read(), prompt);
  }

  /** The prompt as an XState actor, to look at. */
  async actor(id: string): Promise<ActorView<typeof promptMachine> | undefined> {
    const prompt = await this.#engine.get(promptKind, parseArgument(idArgument, id, 'id'));
    return prompt && viewOf(this.#engine, prompt);
  }

  /** Waits until the prompt is decided, as an onlooker: it counts as no session's human wait. */
  async wait(id: string, options: WaitOptions = {}): Promise<Prompt | undefined> {
    const waitLimit = WaitLimit.of(this.#engine.clock, parseArgument(waitOptions, options, 'options'));
    const reading = this.#engine.stored.get(promptKind, parseArgument(idArgument, id, 'id'));
    const prompt = await this.#engine.within(waitLimit, reading);
    if (!prompt) return undefined;
    const latest = await this.#engine.until(
      prompt,
      ({ snapshot }) => !snapshot.hasTag('undecided'),
      waitLimit,
    );
    return viewPrompt(this.#engine.stored, latest);
  }

  /**
   * Lets the request go ahead. The first answer wins, unless the prompt has approvers and needs more of them.
   * @example
   * for (const { id } of await hr.prompts.list({ state: 'pending' })) await hr.prompts.approve(id, { by: 'ada' });
   */
  approve(id: string, options: ApproveOptions = {}): Promise<PromptReceipt> {
    return this.#answer('approve', id, options, () => draftApproval(options, this.#user, this.#judges));
  }

  /** It also takes back an approval that has come back to the inbox as not run. */
  deny(id: string, options: DenyOptions = {}): Promise<PromptReceipt> {
    return this.#answer('deny', id, options, () => draftDenial(options, this.#user));
  }

  /** Answers a question. */
  reply(id: string, text: string, options: AnswerOptions = {}): Promise<PromptReceipt> {
    return this.#answer('reply', id, options, () => draftReply(text, options, this.#user));
  }

  /**
   * Says what is to become of a call whose outcome is unknown.
   * @example
   * await hr.prompts.settle(id, { as: 'retry' });
   */
  settle(id: string, options: SettleOptions): Promise<PromptReceipt> {
    return this.#answer('settle', id, options, () =>
      draftSettlement(options, this.#user, this.#engine.processes),
    );
  }

  /** Who answers when the caller names nobody. A login may well be `grant`. */
  get #user(): string {
    const { name } = this.#operator;
    return isReservedName(name) ? `${name} (user)` : name;
  }

  async #answer(
    verb: string,
    id: string,
    options: AnswerOptions | undefined,
    makeDraft: () => Draft,
  ): Promise<PromptReceipt> {
    requireHuman(this.#operator, verb);
    parseArgument(idArgument, id, 'id');
    const session = options?.session;
    const isAddressed = (prompt: StoredPrompt | undefined): prompt is StoredPrompt =>
      prompt !== undefined && (session === undefined || session === prompt.row.session);

    let draft = draftOrMalformed(makeDraft, () => personArgument.safeParse(options?.by).data ?? this.#user);
    if (typeof draft === 'function') {
      const prompt = await this.#engine.get(promptKind, id);
      if (!isAddressed(prompt)) return { status: 'notFound' };
      draft = await draft(prompt, await this.#engine.read());
    }

    const { event, payloads } = draft;
    return this.#engine.execute(async (tx) => {
      const prompt = await tx.get(promptKind, id);
      if (!isAddressed(prompt)) return { status: 'notFound' };
      const { receipt } = await tx.send(prompt, event, payloads);
      if (!receipt) throw new Error(`The prompt chart gave "${event.type}" no receipt.`);
      return receipt.reason === undefined
        ? { status: receipt.status }
        : { status: receipt.status, reason: receipt.reason };
    });
  }
}

/** A malformed answer goes to the chart like any other, so that it gets a receipt and is journalled. */
function draftOrMalformed(makeDraft: () => Draft, sender: () => string): Draft {
  try {
    return makeDraft();
  } catch (error) {
    if (!(error instanceof HandraiseError)) throw error;
    return { event: { type: 'malformedAnswer', by: sender(), reason: error.message.slice(0, 1000) } };
  }
}

/** @internal The prompts that wait for an answer, and the calls that wait to be run or settled. */
export function promptsNeedingHuman(engine: Engine, limit?: number): Promise<Prompt[]> {
  return listPrompts(engine, { states: statesTagged(promptKind.machine, 'needsHuman'), limit });
}

type StoreFilter = Omit<ActorFilter, 'kind'> & { limit?: number };

/** @internal */
export async function storeFilterOf(engine: Engine, filter: PromptFilter): Promise<StoreFilter> {
  const { state, after, ...rest } = parseArgument(promptFilter, filter, 'filter');
  const createdAfter =
    after === undefined ? undefined : (await engine.get(promptKind, after))?.row.createdSeq;
  if (after !== undefined && createdAfter === undefined) {
    throw new HandraiseError('invalid_argument', `filter.after: there is no prompt ${after}.`);
  }
  const states = state?.flatMap((name) =>
    (name === 'notRun' ? statesTagged : statesWithin)(promptKind.machine, name),
  );
  return { ...rest, states, createdAfter };
}

/** @internal A reader, once the prompts of runners and agents that are gone have been told so. */
export async function currentPrompts(engine: Engine): Promise<ActorReader> {
  await Promise.all([engine.probeOwners(promptKind), engine.probeOwners(agentSessionKind)]);
  return engine.read();
}

async function listPrompts(engine: Engine, { limit = Infinity, ...filter }: StoreFilter): Promise<Prompt[]> {
  const reader = await currentPrompts(engine);
  return reader.view(promptKind, filter, (prompt) => viewPrompt(reader, prompt), limit);
}
