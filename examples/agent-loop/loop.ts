import type { GuardOutcome, GuardRequest, RequestKey, Session } from 'handraise';
import type { Human } from './human.js';
import type { Model, ToolCall, ToolResult } from './model.js';
import { shellSchema, type ShellInput, type ShellTool } from './shell-tool.js';
import { commandLine, say } from './terminal.js';
import type { Transcript } from './transcript.js';

interface Agent {
  session: Session;
  model: Model;
  shell: ShellTool;
  human: Human;
  transcript: Transcript;
}

/** Goes on from the end of the transcript, so a restart needs no code of its own. */
export async function runAgent(agent: Agent): Promise<void> {
  const { model, transcript } = agent;
  while (!transcript.isFinished) {
    // The reply is stored before any waiting. Asked again, a real model would give other calls.
    const { turn, reply } =
      transcript.openTurn ?? (await transcript.addReply(await model(transcript.messages)));
    say(`\nagent: ${reply.text}`);

    const results: ToolResult[] = [];
    for (const call of reply.calls) {
      say(`\n  $ ${commandLine(call.input.command)}`);
      const outcome = await runOnce(agent, call, [turn, call.id]);
      const result = { callId: call.id, status: outcome.status, text: textOf(outcome) };
      say(`  ${outcome.status} (decided by ${outcome.by})\n${result.text.replace(/^/gm, '  | ')}`);
      results.push(result);
    }
    if (results.length > 0) await transcript.addResults(results);
  }
}

/** The same key finds the same prompt after a restart and, if the call has run, its result. */
async function runOnce(agent: Agent, call: ToolCall, key: RequestKey): Promise<GuardOutcome<string>> {
  const { session, shell, human } = agent;
  const over = new AbortController();
  const request: GuardRequest<ShellInput> = {
    key,
    tool: 'shell',
    title: 'Run a command in the scratch repository',
    input: call.input,
    schema: shellSchema,
    // A prompt that expired while the agent was down is asked again.
    renew: true,
    onOpen: (prompt) => human.askToApprove(prompt, over.signal),
  };
  const outcome = await session.guard(request, shell).finally(() => over.abort());
  if (outcome.status !== 'unknown') return outcome;

  // The agent died in mid-call. Only someone who can look knows whether it is safe to run it again.
  await human.askToSettle(outcome.id);
  return runOnce(agent, call, key);
}

/** A refusal is a result like any other: the model reads the reason, and plans around it. */
function textOf(outcome: GuardOutcome<string>): string {
  if (outcome.status === 'succeeded') return outcome.value ?? 'It took effect, but its output was lost.';
  if (outcome.status === 'failed') return outcome.error.message;
  return outcome.reason ?? 'No reason given.';
}
