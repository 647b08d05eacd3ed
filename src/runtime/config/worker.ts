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

/** @internal */
export const agentNameOf = (worker: Worker): string => (commandOf(worker)[0] ?? 'worker').replace(/.*\//, '');
