// What is decided before every call, and so without the store: the binding rules, and our own tools.
import { hostname } from 'node:os';
import type { Rule } from '../../index.js';
import { commandWords, isShellTool, loadPolicy, placeOf } from '../../internal.js';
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

interface Screening {
  rules: Rule[];
  session: string;
  /** The words that run handraise. */
  bin: readonly string[];
}

/** Gives nothing for a call that no rule stops, which the agent then treats as it would alone. */
export async function objectionTo(
  event: AgentEvent & { call: AgentCall },
  { rules, session, bin }: Screening,
): Promise<Reply | undefined> {
  const { tool, input } = event.call;
  const placed = { ...input, ...placeFields(event) };
  const place = placeOf(event.cwd, event.startedIn, false);
  const facts = { session, place, inputs: input.filePath ? [withFilePath(placed)] : [] };
  const judgeBy = async (some: Rule[]) => (await loadPolicy(some)).judge(tool, placed, facts);

  const judgement = await judgeBy(rules);
  if (judgement.effect === 'deny')
    return {
      type: 'deny',
      reason: tellModel({ status: 'denied', id: '', replayed: false, by: 'rule', reason: judgement.reason }),
    };
  if (judgement.effect !== 'ask') return undefined;
  if (judgement.approvers && !isOwnCall(event.call, bin)) {
    // Read as denials, these rules leave a line that is only hard to read to the agent.
    const strictly = await judgeBy(rules.flatMap(asDenial));
    if (strictly.effect !== 'ask' || strictly.resembles)
      return { type: 'ask', reason: NEEDS_APPROVERS, needsApprovers: true };
  }
  if (!judgement.resembles) return undefined;
  const reason = `This call may be one that ${judgement.resembles} denies. If it is something else, write it out plainly, or leave it to the user.`;
  return { type: 'ask', reason };
}

const NEEDS_APPROVERS =
  'A rule keeps this call for its approvers. Do not work around that: if it is refused, leave it to the user.';

const asDenial = ({ ask, approvers, session, command, input }: Rule): Rule[] =>
  ask !== undefined && approvers ? [{ deny: ask, session, command, input }] : [];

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
