import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { AgentWorker } from '../../integrations/drivers/agent-worker.js';
import { bestEffort, fromJsonText, type Assignment } from '../../internal.js';
import { EXIT, onStopSignal, Refusal } from '../exit.js';
import type { BoardInvocation } from './lookup.js';

/** What a dispatcher runs for a task whose worker is a coding agent. */
export async function drive({ hr, board, location }: BoardInvocation): Promise<number> {
  const stopping = new AbortController();
  onStopSignal(() => stopping.abort());
  const { HANDRAISE_TASK: task, HANDRAISE_ATTEMPT: token } = process.env;
  const given = task && token && !process.stdin.isTTY ? await text(process.stdin) : undefined;
  const assignment = bestEffort(() => fromJsonText<Assignment>(given));
  if (!task || !token || !assignment?.worker)
    throw new Refusal('A dispatcher runs this. To start one: handraise work --agent AGENT');

  const attempt = await board.attempt(task, token);
  const scripts = dirname(realpathSync(process.argv[1] ?? '.'));
  await new AgentWorker({ hr, attempt, assignment, location, scripts, stop: stopping.signal }).work();
  return EXIT.done;
}
