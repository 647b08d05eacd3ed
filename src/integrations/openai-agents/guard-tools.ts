import { hash } from 'node:crypto';
import { tool as defineTool, type FunctionTool, type RunContext, type Tool } from '@openai/agents';
import * as z from 'zod';
import { parseArgument } from '../../internal.js';
import {
  checkOptions,
  perCall,
  sharedOptions,
  turnOption,
  type PerCall,
  type SharedOptions,
} from '../tools/options.js';
import { copyWith, ToolGate } from '../tools/tool-gate.js';

export interface GuardToolsOptions<Context = unknown> extends SharedOptions<RunContext<Context>> {
  /**
   * Names the user's turn, such as their message's id: the same for a resume or a restart, and new for the
   * next `run`. The SDK shows a tool nothing that tells one run from another.
   */
  turn: PerCall<string | number, RunContext<Context>>;
}

type Details = Parameters<FunctionTool['invoke']>[2];

const guardOptions = sharedOptions.extend({
  turn: perCall(turnOption, "must name the user's turn, as text, a number or a function that gives one"),
});

/** What a tool with no `errorFunction` returns in place of whatever it threw. */
const SWALLOWED_ERROR = 'An error occurred while running the tool. Please try again.';

const guardedInvokes = new WeakSet<object>();

export const isGuarded = (tool: FunctionTool) => guardedInvokes.has(tool.invoke);

/**
 * Puts each function tool behind `session.guard`, so that it runs at most once, and only if a rule or a human
 * allows. Other kinds of tool come back as they are.
 *
 * @example
 * const tools = guardTools([refund], { session: hr.session(chatId), turn: messageId });
 * const result = await run(new Agent({ name: 'Support', tools }), message);
 */
export function guardTools<const Tools extends readonly object[], Context = unknown>(
  tools: Tools & readonly Tool<Context>[],
  options: GuardToolsOptions<Context>,
): { -readonly [N in keyof Tools]: Tools[N] };
export function guardTools(tools: readonly Tool[], options: GuardToolsOptions): readonly Tool[] {
  checkOptions(guardOptions, options);
  const gate = new ToolGate(options);
  return tools.map((tool) => (tool.type === 'function' ? guardTool(tool, gate, options) : tool));
}

function guardTool(tool: FunctionTool, gate: ToolGate<RunContext>, options: GuardToolsOptions): FunctionTool {
  function callOf(context: RunContext, input: unknown, callId: string | undefined, resumeState?: string) {
    const turn = typeof options.turn === 'function' ? options.turn(context) : options.turn;
    parseArgument(turnOption, turn, 'options.turn');
    // An agent that serves as a tool is called anew each time that it resumes.
    const resumption = resumeState === undefined ? [] : [hash('sha256', resumeState, 'base64url')];
    // The SDK keeps one agent from repeating an id, but not two, or an agent that serves as a tool twice. The count
    // of model requests tells those apart. It is no use to a resume, since a sibling agent may have added to it.
    const step = gate.suspends ? [] : [context.usage.requests];
    const key = callId === undefined ? null : [turn, ...step, callId, ...resumption];
    return {
      tool: tool.name,
      callId,
      key,
      input,
      schema: tool.parameters,
      context,
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the SDK types the input of any tool as text
      needsApproval: () => tool.needsApproval(context, input as string, callId),
    };
  }

  async function needsApproval(context: RunContext, input: unknown, callId?: string): Promise<boolean> {
    const { key, ...call } = callOf(context, input, callId);
    return key !== null && (await gate.pendingPrompt({ ...call, key })) !== undefined;
  }

  async function invoke(context: RunContext, json: string, details?: Details): Promise<unknown> {
    const call = callOf(context, JSON.parse(json), details?.toolCall?.callId, details?.resumeState);
    const timeout = new AbortController();
    const report = await gate.run(call, [details?.signal, timeout.signal], async (approved, { signal }) => {
      const timer =
        tool.timeoutMs === undefined ? undefined : setTimeout(() => timeout.abort(), tool.timeoutMs);
      try {
        const output = await tool.invoke(
          context,
          JSON.stringify(approved),
          copyWith(details ?? {}, { signal }),
        );
        if (output !== SWALLOWED_ERROR) return output;
        throw new Error(
          'The tool threw, or its schema refused the input. It has no errorFunction to say which.',
        );
      } finally {
        clearTimeout(timer);
      }
    });
    if (!report.hasValue) return report.message;
    return report.message === undefined ? report.value : withNote(report.message, report.value);
  }

  guardedInvokes.add(invoke);
  return copyWith(tool, {
    invoke,
    needsApproval: gate.suspends ? needsApproval : neverSuspends(),
    // The SDK's timer would count the human's time, so `invoke` keeps its own.
    timeoutMs: undefined,
    // A denial fits no schema. The tool still checks its own output.
    outputSchema: undefined,
  });
}

/** Only with a policy of the SDK's own making does a run go on past arguments that are not JSON. */
function neverSuspends() {
  return defineTool({ name: 'unused', description: '', parameters: z.object({}), execute: () => '' })
    .needsApproval;
}

const richPart = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), image: z.unknown().refine(Boolean) }),
  z.object({ type: z.literal('file'), file: z.unknown().refine(Boolean) }),
]);

/** Puts a note before a tool's output, in a form that leaves images and files what they are. */
function withNote(note: string, output: unknown): unknown {
  if (typeof output === 'string') return `${note}\n${output}`;
  const parts: unknown[] = [output].flat();
  const isRich = parts.length > 0 && parts.every((part) => richPart.safeParse(part).success);
  return isRich ? [{ type: 'text', text: note }, ...parts] : { note, result: output };
}
