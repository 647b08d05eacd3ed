import type { Handraise, InboxItem, Prompt, WorkspaceLocation } from '../../index.js';
import { tallyText } from '../../text/approvers.js';
import {
  Board,
  digestOf,
  findTask,
  inboxKinds,
  taskThatAsks,
  visible,
  type TaskName,
} from '../../internal.js';
import { partsOf } from '../../text/call-parts.js';
import {
  argvOf,
  askerOf,
  callOf,
  excerpt,
  headingOf,
  isRecord,
  ownTitleOf,
  wordsOfTurn,
} from '../../text/describe.js';
import { gistOf, gistOfTask, questionOf, sourceOf } from '../../text/describe-task.js';
import { changesOf, type CheckReport, type TaskChangesView } from './task-views.js';

/** What an item needs from a human. */
export type ItemCategory = 'approval' | 'question' | 'notRun' | 'unknown' | 'blocked' | 'review';

/** A line of the list. It is small whatever the item holds, and nothing is decided on it alone. */
export interface InboxRow {
  id: string;
  want: ItemCategory;
  /** Changes whenever the item asks something else. */
  question: string;
  source: string;
  title: string;
  gist: string;
  expiresAt?: string;
  /** Such as `1/3`, while approvers vote. */
  votes?: string;
}

/** All that a human decides on. */
export interface ItemDetail extends TaskChangesView {
  item: InboxItem;
  /** Absent once it no longer waits on a human. */
  row?: InboxRow;
  /** The task whose worker asks. */
  forTask?: TaskName;
  /** The prompt that nobody answered, whose call an unblock can approve. */
  missed?: Prompt;
  place?: WorkspaceLocation;
  check?: CheckReport;
}

export const ROW_CHARACTERS = 160;

const WAITING_STATES = new Map(inboxKinds.map(({ name, states }) => [name, states]));

export function rowOf(item: InboxItem): InboxRow | undefined {
  const want = categoryOf(item);
  if (!want) return undefined;
  const row = { id: item.id, want, ...wordsOf(item) };
  return {
    ...row,
    source: excerpt(row.source, ROW_CHARACTERS),
    title: excerpt(row.title, ROW_CHARACTERS),
    gist: excerpt(row.gist, ROW_CHARACTERS),
    question:
      item.kind === 'task'
        ? digestOf(questionOf(item))
        : [item.state, item.digest, item.run].join(' ').trim(),
    votes: item.kind !== 'task' && item.state === 'pending' ? tallyText(item) : undefined,
    expiresAt:
      item.kind === 'task' ? undefined : item.state === 'pending' ? item.expiresAt : item.notRun?.lapsesAt,
  };
}

/** As `rowOf`, for one who may see every task: a worker's prompt is from its task, by title. */
export async function rowWithTaskOf(hr: Handraise, item: InboxItem): Promise<InboxRow | undefined> {
  const row = rowOf(item);
  const task = row && item.kind !== 'task' && (await taskThatAsks(hr, item));
  return task ? { ...row, source: excerpt(task.title, ROW_CHARACTERS) } : row;
}

export async function detailOf(hr: Handraise, id: string): Promise<ItemDetail | undefined> {
  const prompt = await hr.prompts.get(id);
  if (prompt) return { item: prompt, row: rowOf(prompt), forTask: await taskThatAsks(hr, prompt) };
  const task = await findTask(hr, id);
  if (!task) return undefined;
  const board = hr.board(task.board);
  const item = { kind: 'task' as const, ...task };
  const missed = task.block?.missed?.id;
  const [row, changes] = [rowOf(item), task.state === 'review' ? await changesOf(board, task) : {}];
  return {
    item,
    // Another commit is another question.
    row: row && { ...row, question: row.question + (changes.diff?.commit ?? '') },
    ...changes,
    missed: missed ? await hr.prompts.get(missed) : undefined,
    place: board.workspaceOf(task),
    check: await (await Board.adminOf(board)).check(id),
  };
}

function categoryOf(item: InboxItem): ItemCategory | undefined {
  if (item.kind === 'task') {
    const state = item.block ? `${item.state}.${item.block.kind}` : item.state;
    if (!WAITING_STATES.get('task')?.some((waiting) => `${waiting}.`.startsWith(`${state}.`)))
      return undefined;
    return item.block ? 'blocked' : 'review';
  }
  if (item.notRun) return 'notRun';
  if (!WAITING_STATES.get('prompt')?.includes(item.state)) return undefined;
  if (item.state === 'unknown') return 'unknown';
  return item.kind === 'question' ? 'question' : 'approval';
}

export function wordsOf(item: InboxItem): Pick<InboxRow, 'source' | 'title' | 'gist'> {
  if (item.kind === 'task')
    return {
      source: sourceOf(item),
      title: item.title,
      gist: gistOfTask(item),
    };
  const { heading, rest } = headingOf(item);
  const words = wordsOfTurn(item);
  return {
    source: askerOf(item),
    title: heading,
    gist: item.choices?.join(' · ') ?? (words ? gistOf(words) : gistOfCall(item) || gistOf(rest)),
  };
}

function gistOfCall(prompt: Prompt): string {
  const { command, cwd } = isRecord(prompt.input) ? prompt.input : {};
  const exactly = (text: string) => visible(excerpt(text, ROW_CHARACTERS).replaceAll('\n', ' '));
  if (typeof command === 'string') return exactly(`$ ${command}`);
  // The row's title has the command already.
  if (argvOf(prompt) && !ownTitleOf(prompt) && typeof cwd === 'string') return exactly(`in ${cwd}`);
  const files = new Set(partsOf(prompt).flatMap((part) => ('path' in part && part.path) || []));
  return exactly(files.size > 0 ? `${prompt.tool ?? ''} ${[...files].join(', ')}` : callOf(prompt));
}
