import type { TaskRequest, WorkspaceRequest } from '../../index.js';
import { loadedText } from '../../text/describe-task.js';
import { EXIT } from '../exit.js';
import { note, print, printJson } from '../output/print.js';
import { requireTask, type BoardInvocation } from './lookup.js';
import { labelOf } from './wording.js';

export interface AddOptions extends Omit<TaskRequest, 'title' | 'after' | 'workspace'> {
  after?: string[];
  workspace?: 'scratch' | 'worktree';
  folder?: string;
  worktree?: string;
  base?: string;
}

/** The id alone goes to stdout, for `--after "$(…)"`. */
export async function add(
  { board, json }: BoardInvocation,
  title: string,
  options: AddOptions,
): Promise<number> {
  const { body, priority, key, assignee, at, timeLimit, check, review } = options;
  const after: string[] = [];
  for (const name of options.after ?? []) after.push((await requireTask(board, name)).id);
  const earlier = key === undefined ? undefined : await board.get(key);
  const workspace = workspaceOf(options);
  const task = await board.add({
    title,
    body,
    after,
    priority,
    key,
    assignee,
    workspace,
    at,
    timeLimit,
    check,
    review,
  });

  if (json) printJson(task);
  else print([[task.id]]);
  if (task.id === earlier?.id)
    note(`Nothing was added: ${labelOf(task)} has that key. Its state is ${task.state}.`);
  return EXIT.done;
}

export async function load({ board, json }: BoardInvocation, file: string): Promise<number> {
  const result = await board.load(file);
  const known = Object.keys(result.ids).length - result.added;
  if (json) printJson(result);
  else print([[loadedText({ added: result.added, known })]]);
  return EXIT.done;
}

function workspaceOf({ workspace, folder, worktree, base }: AddOptions): WorkspaceRequest | undefined {
  if (folder !== undefined) return { folder };
  return worktree === undefined && base === undefined ? workspace : { worktree: worktree ?? '.', base };
}
