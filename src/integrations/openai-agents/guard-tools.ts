import type { HostedTool, Tool } from '@openai/agents';
import { checkOptions, perCall, sharedOptions, turnOption } from '../tools/options.js';
import { cannotDefer, cannotGuard, copyWith, holdsCode } from '../tools/tool-gate.js';
import { guardApplyPatch, guardShell } from './built-in-tools.js';
import { guardFunctionTool, isAgentTool, isGuarded } from './function-tool.js';
import { RunGate, type GuardToolsOptions } from './run-gate.js';

const guardOptions = sharedOptions.extend({
  turn: perCall(turnOption, "must name the user's turn, as text, a number or a function that gives one"),
});

/**
 * Puts each tool that runs in this process behind `session.guard`, so that it runs at most once, and only if a
 * rule or a human allows. It throws at one that it cannot guard. A tool that OpenAI runs comes back as it is.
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
  const gate = new RunGate(options);
  return tools.map((tool, index) => guardTool(tool, gate, `tools[${index}]`));
}

function guardTool(tool: Tool, gate: RunGate, place: string): Tool {
  switch (tool.type) {
    case 'function':
      if (gate.defers && isAgentTool(tool))
        throw cannotDefer(place, 'An agent that serves as a tool needs its run.');
      return guardFunctionTool(tool, gate);
    case 'shell':
      if (gate.defers && tool.shell) throw cannotDefer(place, ANSWERED_IN_KIND);
      return tool.shell ? guardShell(tool, tool.shell, gate) : tool;
    case 'apply_patch':
      if (gate.defers) throw cannotDefer(place, ANSWERED_IN_KIND);
      return guardApplyPatch(tool, gate);
    case 'hosted_tool':
      return guardHostedTool(tool, gate, place);
    case 'computer':
      throw cannotGuard(
        place,
        'A computer tool can answer the model only with a screenshot, and so not with a denial. Offer its actions as function tools, or give it to the agent apart from the guarded ones.',
      );
    default:
      throw cannotGuard(place, UNKNOWN_KIND);
  }
}

const ANSWERED_IN_KIND = 'OpenAI expects its result in answer to the call.';
const UNKNOWN_KIND = 'It is no kind of tool that handraise knows. Make it with tool(), and spread any list.';

/** A search that runs in this process only looks tools up, but those that it finds may be new, and run here too. */
function guardHostedTool(tool: HostedTool, gate: RunGate, place: string): HostedTool {
  const { getClientToolSearchExecutor, attachClientToolSearchExecutor } = gate.sdk.exports;
  const search = getClientToolSearchExecutor(tool);
  if (!search) {
    if (holdsCode(tool)) throw cannotGuard(place, UNKNOWN_KIND);
    return tool;
  }
  if (gate.defers) throw cannotDefer(place, 'The tools that it finds are known only within a run.');
  // The SDK takes a second object of one name for a rival of the first.
  const guardedTools = new WeakMap<Tool, Tool>();
  return attachClientToolSearchExecutor(copyWith(tool, {}), async (request) =>
    [(await search(request)) ?? []].flat().map((found) => {
      const isSettled = found.type === 'function' && isGuarded(found);
      if (isSettled || request.availableTools.includes(found)) return found;
      const guarded = guardedTools.get(found) ?? guardTool(found, gate, `A tool that ${place} found`);
      guardedTools.set(found, guarded);
      return guarded;
    }),
  );
}
