import { hash } from 'node:crypto';
import type { FunctionTool, RunContext, Tool } from '@openai/agents';
import * as z from 'zod';
import { HandraiseError } from '../../index.js';
import { copyWith, type CallReport } from '../tools/tool-gate.js';
import type { Call, RunGate } from './run-gate.js';

type Details = Parameters<FunctionTool['invoke']>[2];

/** What a tool with no `errorFunction` returns in place of whatever it threw. */
const SWALLOWED_ERROR = 'An error occurred while running the tool. Please try again.';

/** What an agent that serves as a tool returns when its own run has suspended. */
const SUSPENDED_OUTPUT = '';

/** Only the caller that ran the agent got its suspended run, so a replay has nothing to go on with. */
const SUSPENDED_ELSEWHERE =
  'This call has already started in another run, and has no result to give here. Do not repeat it.';

/** By the guard's `invoke`, which survives a copy of the tool. */
const guards = new WeakMap<object, { original: FunctionTool; guarded: GuardedFunctionTool; gate: RunGate }>();

export const isGuarded = (tool: { invoke: object }) => guards.has(tool.invoke);

export const unguarded = (tool: FunctionTool) => guards.get(tool.invoke)?.original ?? tool;

/** The prompt that keeps a call of a guarded tool suspended. */
export async function suspendingPrompt(
  tool: FunctionTool<never>,
  context: RunContext,
  input: unknown,
  callId: string,
) {
  const guard = guards.get(tool.invoke);
  return guard?.gate.suspendingPrompt(await guard.guarded.callOf(tool, context, input, callId));
}

/** Only `agent.asTool()` gives a tool that can be listened to. */
export const isAgentTool = (tool: FunctionTool) => 'on' in tool;

export function guardFunctionTool(tool: FunctionTool, gate: RunGate): Tool {
  const guarded = new GuardedFunctionTool(tool, gate);
  // Methods, because `toolNamespace` copies a tool, and only the copy that is called knows its namespace.
  const methods = {
    invoke(this: FunctionTool | undefined, context: RunContext, json: string, details?: Details) {
      return guarded.invoke(this, context, json, details);
    },
    async needsApproval(
      this: FunctionTool | undefined,
      context: RunContext,
      input: unknown,
      callId?: string,
    ) {
      return gate.suspendsAt(await guarded.callOf(this, context, input, callId));
    },
  };
  const copy = copyWith(tool, {
    ...methods,
    // Only with a policy of the SDK's own making does a run go on past arguments that are not JSON.
    ...(!gate.suspends && { needsApproval: gate.sdk.blankTool().needsApproval }),
    // The SDK's timer would count the human's time, so the guard keeps its own.
    timeoutMs: undefined,
    // A denial fits no schema. The tool still checks its own output.
    outputSchema: undefined,
  });
  guards.set(copy.invoke, { original: tool, guarded, gate });
  return isAgentTool(tool) ? leadingToAgentOf(tool, copy, gate) : copy;
}

/**
 * To restore a run, the SDK finds its agents through the very objects that `asTool` returned, and a copy is not
 * one. So the copy's fields go onto the tool of an agent that never runs, and only holds the original.
 */
function leadingToAgentOf(original: FunctionTool, copy: FunctionTool, { sdk }: RunGate): Tool {
  const holder = new sdk.exports.Agent({ name: `guard of ${original.name}`, tools: [original] });
  const tool = holder.asTool({});
  const on = (...args: unknown[]) => {
    if ('on' in original && typeof original.on === 'function') Reflect.apply(original.on, original, args);
    // The original's `on` returns the original, which has no guard.
    return tool;
  };
  return Object.defineProperties(tool, Object.getOwnPropertyDescriptors(copyWith(copy, { on })));
}

class GuardedFunctionTool {
  readonly #tool: FunctionTool;
  readonly #gate: RunGate;

  constructor(tool: FunctionTool, gate: RunGate) {
    this.#tool = tool;
    this.#gate = gate;
  }

  async callOf(
    called: FunctionTool<never> | undefined,
    context: RunContext,
    input: unknown,
    callId?: string,
  ) {
    const [tool, gate] = [this.#tool, this.#gate];
    const parse = await gate.sdk.parserOf(tool, context);
    if (!parse) gate.warn(context, cannotParse());
    return {
      tool: gate.sdk.nameOf(called?.type === 'function' ? called : tool),
      bareName: tool.name,
      callId,
      key: gate.keyOf(context, callId),
      input,
      parse,
      schema: tool.parameters,
      context,
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the SDK types the input of any tool as text
      needsApproval: () => !parse || tool.needsApproval(context, parse(input) as string, callId),
    } satisfies Call;
  }

  async invoke(called: FunctionTool | undefined, context: RunContext, json: string, details: Details) {
    const call = await this.callOf(called, context, JSON.parse(json), details?.toolCall?.callId);
    const report =
      details?.resumeState === undefined
        ? await this.#run({ ...call, meta: isAgentTool(this.#tool) ? { key: call.key } : undefined }, details)
        : await this.#resume(call, details, details.resumeState);
    if (!report.hasValue) return report.message;
    if (isAgentTool(this.#tool) && report.value === SUSPENDED_OUTPUT && report.outcome.replayed)
      return SUSPENDED_ELSEWHERE;
    return report.message === undefined ? report.value : withNote(report.message, report.value);
  }

  /** An agent that serves as a tool is called again at each resume. One approval covers all, and each runs once. */
  async #resume(call: Call, details: Details, state: string): Promise<CallReport<unknown>> {
    const first = { ...call, key: await this.#gate.startingKeyOf(call) };
    const start = await this.#gate.run(first, [details?.signal], () => SUSPENDED_OUTPUT);
    if (!start.hasValue) return start;
    const { editedInput: input = call.input, outcome, message } = start;
    const continuation = { ...call, input, continues: outcome.id, needsApproval: undefined };
    const { usage } = call.context;

    for (let tries = 0; ; tries++) {
      const key = call.key && [
        ...call.key,
        hash('sha256', state, 'base64url'),
        ...(tries > 0 ? [tries] : []),
      ];
      const { requests } = usage;
      // A resume that comes too early leaves the same state, and must not stand for the one that follows it.
      const report = await this.#run({ ...continuation, key }, details, (output) =>
        output === SUSPENDED_OUTPUT && usage.requests === requests ? null : output,
      );
      if (!report.hasValue) return report;
      if (report.value !== null || !report.outcome.replayed)
        return { ...report, value: report.value ?? SUSPENDED_OUTPUT, message };
    }
  }

  #run(call: Call, details: Details, toStored = (output: unknown) => output) {
    const timeout = new AbortController();
    const signals = [this.#gate.runSignal(details?.signal), timeout.signal];
    return this.#gate.run(call, signals, async (approved, { signal }) => {
      const own = copyWith(details ?? {}, { signal });
      return toStored(await invokeApproved(this.#tool, call.context, approved, own, () => timeout.abort()));
    });
  }
}

/** Calls the tool itself, under its `timeoutMs`. */
export async function invokeApproved(
  tool: FunctionTool,
  context: RunContext,
  input: unknown,
  details: Details,
  onTimeout: () => void,
): Promise<unknown> {
  const timer = tool.timeoutMs === undefined ? undefined : setTimeout(onTimeout, tool.timeoutMs);
  try {
    const output = await tool.invoke(context, JSON.stringify(input), details);
    if (output !== SWALLOWED_ERROR) return output;
    throw new Error('The tool threw, or its schema refused the input. It has no errorFunction to say which.');
  } finally {
    clearTimeout(timer);
  }
}

const cannotParse = () =>
  new HandraiseError(
    'invalid_argument',
    'Every call asks a human, because handraise cannot reach the copy of @openai/agents that runs it, and so ' +
      'cannot tell what a tool makes of its input. Install one version of it, with @openai/agents-core beside it.',
  );

const richPart = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), image: z.unknown().refine(Boolean) }),
  z.object({ type: z.literal('file'), file: z.unknown().refine(Boolean) }),
]);

/** The output's parts, if it is made of text, images and files. */
export const richPartsOf = (output: unknown) => z.array(richPart).min(1).safeParse([output].flat()).data;

/** Puts a note before a tool's output, in a form that leaves images and files what they are. */
function withNote(note: string, output: unknown): unknown {
  if (typeof output === 'string') return `${note}\n${output}`;
  return richPartsOf(output) ? [{ type: 'text', text: note }, ...[output].flat()] : { note, result: output };
}
