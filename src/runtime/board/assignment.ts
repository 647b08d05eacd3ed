import type { OnExit } from '../../machines/task/protocol.js';
import type { Rule } from '../config/policy/rule.js';
import { agentNameOf, type DrivenWorker } from '../config/worker.js';
import type { Context } from '../context.js';
import { agentBriefingFor, followUpFor } from './briefing.js';
import type { Task } from './task-view.js';

/** What a coding agent's driver reads on stdin, as JSON, where a plain command reads its briefing. */
export interface Assignment {
  worker: DrivenWorker;
  briefing: string;
  /** The task's latest conversation, if it was with this agent: what to say next, and what it has cost so far. */
  resume?: { id: string; message: string; costUsd: number } | undefined;
  onExit: OnExit;
  /** Those that the dispatcher's program has added to the config's. */
  rules: Rule[];
}

export async function assignmentFor(
  { engine, config }: Context,
  task: Task,
  worker: DrivenWorker,
  onExit: OnExit,
): Promise<Assignment> {
  const reader = await engine.read();
  const latest = task.attempts.findLast(({ conversation }) => conversation);
  const id = latest?.conversation?.agent === agentNameOf(worker) ? latest.conversation.id : undefined;
  const costUsd = task.attempts
    .filter(({ conversation }) => conversation?.id === id)
    .reduce((sum, { usage }) => sum + (usage?.costUsd ?? 0), 0);
  return {
    worker,
    briefing: await agentBriefingFor(reader, task),
    resume: latest && id ? { id, message: await followUpFor(reader, task, latest), costUsd } : undefined,
    onExit,
    rules: config.programRules,
  };
}
