export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode'] as const;

export type AgentName = (typeof AGENT_NAMES)[number];

/** A coding agent that handraise drives: one that it knows by name, or any command that speaks ACP. */
export type DrivenWorker =
  | { agent: AgentName; args?: readonly string[] | undefined }
  | { acp: readonly string[] };

/** What a dispatcher starts for a task. A list is a plain command, which reads its briefing on stdin. */
export type Worker = readonly string[] | DrivenWorker;

/** @internal */
export const isDriven = (worker: Worker): worker is DrivenWorker => !Array.isArray(worker);

/** @internal Its program, and the arguments that the user has given it. */
export function commandOf(worker: Worker): readonly string[] {
  if (!isDriven(worker)) return worker;
  return 'agent' in worker ? [worker.agent, ...(worker.args ?? [])] : worker.acp;
}

/** Programs that only start another, and their options. */
const LAUNCHING = /^(?:node|npx|bunx?|deno|uvx?|pipx|python3?|run|-.*)$/;

/** @internal Agents of one name are paused together, so two that `npx` starts must not both be called that. */
export function agentNameOf(worker: Worker): string {
  const words = commandOf(worker).map((word) => word.replace(/.*\//, ''));
  return ('acp' in worker && words.find((word) => !LAUNCHING.test(word))) || (words[0] ?? 'worker');
}
