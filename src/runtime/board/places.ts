import { resolve } from 'node:path';
import { HandraiseError } from '../../base/error.js';
import type { Workspace } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import { groupOfBoard, taskKind, type StoredTask } from './task-kind.js';

/** The latest tasks, whose folders and repositories a new one may share. */
const TASKS_WITH_PLACES = 500;

/** The paths that a task may have when it comes from the page. Somebody at this machine has named each. */
export interface Places {
  repositories: string[];
  folders: string[];
  /** That of the board's latest task. On an empty board, a worktree if there can be one. */
  usual?: Workspace;
}

export function placesOf(tasks: readonly StoredTask[]): Places {
  const workspaces = tasks.flatMap(({ snapshot }) => snapshot.context.spec.workspace ?? []);
  return {
    repositories: [...new Set(workspaces.flatMap((one) => (one.type === 'worktree' ? one.repository : [])))],
    folders: [...new Set(workspaces.flatMap((one) => (one.type === 'folder' ? one.path : [])))],
  };
}

/** The repository that this process runs in, and the places of the board's latest tasks. */
export async function knownPlaces({ engine, workspaces }: Context, board: string): Promise<Places> {
  const filter = { group: groupOfBoard(board), newestFirst: true };
  const tasks = await (await engine.read()).view(taskKind, filter, async (task) => task, TASKS_WITH_PLACES);
  const { repositories, folders } = placesOf(tasks);
  const own = { type: 'worktree', repository: resolve() } as const;
  const here = await workspaces.check(own).then(
    () => own,
    () => undefined,
  );
  const usual = tasks[0] ? tasks[0].snapshot.context.spec.workspace : here;
  return {
    repositories: [...new Set(repositories.concat(here?.repository ?? []))],
    folders,
    usual: usual?.type === 'worktree' ? { ...usual, base: undefined } : usual,
  };
}

/** Throws `forbidden` unless the workspace has no path, or a known one. `origin` begins the message. */
export function requireKnownPlace(workspace: Workspace | undefined, places: Places, origin: string): void {
  if (!workspace || workspace.type === 'scratch') return;
  const [path, known, what] =
    workspace.type === 'folder'
      ? [workspace.path, places.folders, 'the folder of a task on this board']
      : [
          workspace.repository,
          places.repositories,
          "a repository of this board's tasks, or the server's own",
        ];
  if (known.includes(path)) return;
  throw new HandraiseError(
    'forbidden',
    `${origin}: ${path} is not ${what}. The page names no new path, so add the first task there with "handraise task add". Nothing has changed.`,
  );
}
