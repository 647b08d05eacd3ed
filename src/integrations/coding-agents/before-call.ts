// What is decided before every call, and so without the store: the deny rules, and our own tools.
import { hostname } from 'node:os';
import { commandWords, isShellTool, placeOf, type Policy } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import { tellModel } from '../tell-model.js';
import type { AgentCall, AgentEvent, Reply } from './events.js';

/** Those of `handraise mcp`. None decides anything, so none needs a permission. */
export const OWN_TOOLS = (
  'ask_approval ask_question wait_for_answer take_conch release_conch add_task list_tasks show_task ' +
  'comment_on_task claim_task heartbeat_task complete_task request_review block_task fail_task'
).split(' ');

export const REPORTS = ['briefing', 'heartbeat', 'complete', 'request-review', 'fail', 'block'];

/** Beside the tool's own fields, where rules and grants look. */
export const placeFields = ({ cwd }: AgentEvent) => ({ _cwd: cwd, _host: hostname() });

/** One deny or ask of a `file_path` holds for every agent, and opencode has another name for it. */
export const withFilePath = (input: unknown): unknown =>
  isRecord(input) && input.filePath ? { ...input, file_path: input.filePath } : input;

/** Gives nothing for a call that no deny rule stops, which the agent then treats as it would alone. */
export function objectionTo(
  event: AgentEvent & { call: AgentCall },
  policy: Policy,
  session: string,
): Reply | undefined {
  const { tool, input } = event.call;
  const placed = { ...input, ...placeFields(event) };
  const place = placeOf(event.cwd, event.startedIn, false);
  const judgement = policy.judge(tool, placed, {
    session,
    place,
    inputs: input.filePath ? [withFilePath(placed)] : [],
  });
  if (judgement.effect === 'deny')
    return {
      type: 'deny',
      reason: tellModel({ status: 'denied', id: '', replayed: false, by: 'rule', reason: judgement.reason }),
    };
  if (judgement.effect !== 'ask' || !judgement.resembles) return undefined;
  const reason = `This call may be one that ${judgement.resembles} denies. If it is something else, write it out plainly, or leave it to the user.`;
  return { type: 'ask', reason };
}

/** Whether the call only reaches the human: one of our MCP tools, or an ask or a report that is alone on its line. */
export function isOwnCall({ tool, input }: AgentCall, bin: readonly string[]): boolean {
  const [, mcpTool = ''] = /^(?:mcp__handraise__|handraise_)(.+)$/.exec(tool) ?? [];
  if (OWN_TOOLS.includes(mcpTool)) return true;
  const words =
    isShellTool(tool) && typeof input.command === 'string' ? commandWords(input.command) : undefined;
  const start = [['handraise'], bin].find((program) =>
    program.every((word, index) => words?.[index] === word),
  );
  if (!words || !start) return false;
  const [verb, report = ''] = words.slice(start.length);
  // These would have it write a store, or reach a server, anywhere.
  const goesElsewhere = words.some((word) => /^--(?:home|store)\b/.test(word));
  return !goesElsewhere && (verb === 'ask' || (verb === 'task' && REPORTS.includes(report)));
}
