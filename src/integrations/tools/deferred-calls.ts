import * as z from 'zod';
import {
  HandraiseError,
  type Consumer,
  type Handraise,
  type JournalEvent,
  type Prompt,
} from '../../index.js';
import { functionArgument, nameArgument, type CallReading } from '../../internal.js';
import { tellModelOfDeferred } from '../tell-model.js';
import { readingCalls, reportOf, UnfitEdit, type Framework } from './tool-gate.js';

/** A call that `guardTools` has deferred. */
export interface DeferredCall {
  /** The session's name. */
  session: string;
  tool: string;
  /** The model's id for the call that raised the prompt. */
  callId: string | undefined;
  promptId: string;
  /** The human's edit, if there is one. */
  input: unknown;
  /** What `request` gave as `meta`. */
  meta: Record<string, unknown>;
}

const ENDINGS = ['succeeded', 'failed', 'unknown', 'denied', 'expired', 'cancelled'] as const;

/** How a deferred call ended. After `unknown`, another result follows if a human settles the call. */
export interface DeferredResult extends DeferredCall {
  status: (typeof ENDINGS)[number];
  /** What the tool returned, in its JSON form, if it succeeded and that was kept. */
  output?: unknown;
  /** What it threw, if it failed. */
  error?: Error;
  /** A person's name, or `rule` or `clock`. */
  by?: string;
  reason?: string;
  /** All of this in words for a model, to add to the conversation. */
  message: string;
}

/** What `runDeferred` takes for every framework. */
export interface DeferredOptions<Tools> {
  /** The name of its consumer, under which its place in the journal is stored. */
  name: string;
  /** The tools that run the calls. A function gives them for each call, or nothing if the call is not yours. */
  tools: Tools | ((call: DeferredCall) => Tools | undefined | PromiseLike<Tools | undefined>);
  /** Called at least once for each ending, and again after a throw. */
  onResult: (result: DeferredResult) => unknown;
  /** It begins after this `seq` the first time that it has this name. By default, with all that is stored. */
  after?: number;
}

/** @internal */
export const deferredOptions = z.strictObject({
  name: nameArgument,
  tools: z.custom(
    (tools) => typeof tools === 'function' || (typeof tools === 'object' && tools !== null),
    'must be your tools, or a function that gives them',
  ),
  onResult: functionArgument,
  after: z.int().nonnegative().optional(),
});

/** One of a framework's tools, ready for one stored call. */
interface LaterTool {
  reading: CallReading;
  /** Gives what is to be stored. With `asStored`, the input is already what the tool takes. `cutShort` leaves it unknown. */
  run(
    input: unknown,
    how: { signal: AbortSignal; asStored: boolean; cutShort: () => void },
  ): Promise<unknown>;
  /** What the app gets of a stored value, and what the model reads of it. */
  read(value: unknown): Promise<{ output: unknown; text: string }>;
}

type Find<Tools> = (tools: Tools, call: DeferredCall) => Promise<LaterTool | undefined>;

const storedMeta = z.looseObject({ callId: z.string().optional() });

/**
 * An approval and an ending are events of their own, so an `onResult` that throws is tried again alone. Each is
 * handled by what the prompt is now, and one that the prompt has moved on from is left to the event that follows.
 * @internal
 */
export function consumeDeferred<Tools extends object>(
  hr: Handraise,
  framework: Framework,
  { name, tools: given, onResult, after = 0 }: DeferredOptions<Tools>,
  find: Find<Tools>,
): Consumer {
  async function handle({ id, session: sessionName = '', to }: JournalEvent, signal: AbortSignal) {
    const session = hr.session(sessionName);
    const deferred = await session.toolCalls.deferred(id);
    if (deferred?.framework !== framework) return;
    const { prompt, asStored = false } = deferred;
    // To follow a call that is running is what finds out that its runner has died.
    if (prompt.state !== to && !(to === 'approved' && prompt.state === 'running')) return;
    const call = callOf(prompt);
    const tools = typeof given === 'function' ? await given(call) : given;
    if (!tools) return;
    const tool = async () => (await find(tools, call)) ?? Promise.reject(missingTool(call, name));

    if (to !== 'approved') return report(prompt, tool);
    const found = await tool();
    const isEdited = prompt.requestedInput !== undefined;
    const timeout = new AbortController();
    const how = { asStored: asStored && !isEdited, cutShort: () => timeout.abort() };
    const run = (input: unknown, context: { signal: AbortSignal }) =>
      found.run(input, { ...how, signal: context.signal }).catch((error: unknown) => {
        throw error instanceof UnfitEdit && !isEdited ? new UnfitEdit(error.problem, 'approved') : error;
      });
    const outcome = await readingCalls(session, found.reading).toolCalls.finish(id, run, {
      signal,
      cutShort: timeout.signal,
    });
    if (outcome?.status === 'pending')
      throw new Error(`Call ${id} is approved, and could not be finished here.`);
  }

  async function report(prompt: Prompt, tool: () => Promise<LaterTool>) {
    const outcome = await hr.session(prompt.session).toolCalls.outcome(prompt.id);
    if (!outcome || outcome.status === 'pending') return;
    const told = reportOf(outcome);
    const value = told.hasValue ? await (await tool()).read(told.value) : undefined;
    await onResult({
      ...callOf(prompt),
      status: outcome.status,
      output: value?.output,
      error: outcome.status === 'failed' ? outcome.error : undefined,
      by: outcome.by,
      reason: outcome.reason,
      message: tellModelOfDeferred(prompt, told.message, value?.text),
    });
  }

  return hr.consume(name, { kind: 'prompt', entered: ['approved', ...ENDINGS], after }, (event, { signal }) =>
    handle(event, signal),
  );
}

function callOf({ id, session, tool = '', input, meta: stored }: Prompt): DeferredCall {
  const { callId, ...meta } = storedMeta.parse(stored);
  return { session, tool, callId, promptId: id, input, meta };
}

const missingTool = ({ tool, promptId }: DeferredCall, name: string) =>
  new HandraiseError(
    'invalid_argument',
    `Call ${promptId} is of the tool "${tool}", which is not among the tools of runDeferred "${name}". Add it, or ` +
      'give `tools` as a function that gives nothing for the calls of another agent.',
  );

/** @internal An output as a model would be sent it. One that has no such form is left for the guard not to keep. */
export function storedFormOf(output: unknown): unknown {
  try {
    return output === undefined ? undefined : JSON.parse(JSON.stringify(output));
  } catch {
    return output;
  }
}

/** @internal */
export const textOf = (output: unknown): string =>
  typeof output === 'string' ? output : JSON.stringify(output ?? null);
