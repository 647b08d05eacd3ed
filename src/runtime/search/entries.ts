// What the search index has of each prompt and task.
import { personId } from '../../machines/prompt/approvers.js';
import { decisionsOf, isReservedName } from '../../machines/prompt/decisions.js';
import { taskKind } from '../board/task-kind.js';
import { statesTagged } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { JournalEvent } from '../engine/events.js';
import type { JournalRow } from '../engine/store.js';
import type { SearchEntry } from '../engine/store-search.js';
import { ANYONE, viewersOf } from '../prompts/audience.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { readEditedInput } from '../prompts/prompt-payloads.js';
import { isTaskSession, sessionOfTask, taskOfSession } from '../prompts/task-session.js';
import { folded, tagOf, wordsOf } from './words.js';

export const HISTORY = 'history';
export const TASKS = 'tasks';

export const tags = {
  /** A person named Grant is no grant. */
  by: (name: string) => (isReservedName(name) ? tagOf('b', name.trim()) : tagOf('p', personId(name))),
  tool: (name: string) => tagOf('t', folded(name)),
  session: (name: string) => tagOf('s', folded(name)),
  viewer: (audience: string) => tagOf('v', audience),
  /** It has no end, so the start of an id finds it. Among the words, random ids would match any short word. */
  id: (id: string) => tagOf('i', folded(id)).slice(0, -1),
};

const WAITING = new Set(statesTagged(taskKind.machine, 'needsHuman'));

/** Whether a task's review or block ended with this entry. */
export const endsHandover = ({ kind, from, to }: JournalRow): boolean =>
  kind === taskKind.machine.id && WAITING.has(from) && from !== to;

export const ENTRY_OF_KIND = new Map([
  [promptKind.machine.id, promptEntry],
  [taskKind.machine.id, taskEntry],
]);

/** Nothing, while it waits for its first decision. */
async function promptEntry(reader: ActorReader, id: string): Promise<SearchEntry | undefined> {
  const prompt = await reader.get(promptKind, id);
  if (!prompt) return undefined;
  const { context } = prompt.snapshot;
  const { title, tool, session, choices } = context.request;
  const decisions = decisionsOf(context);
  if (decisions.length === 0 && prompt.snapshot.hasTag('undecided')) return undefined;
  const [input, edit] = await Promise.all([reader.json(prompt, 'input'), readEditedInput(reader, prompt)]);
  const said = decisions.map((one) => [one.by, one.reason, one.type === 'reply' ? one.text : undefined]);
  const { createdSeq, changedSeq } = prompt.row;
  const isOfTask = isTaskSession(session);
  const itsTags = [
    ...decisions.map(({ by }) => tags.by(by)),
    ...viewersOf(context).map(tags.viewer),
    tags.id(id),
    tags.session(session),
    isOfTask ? tags.id(taskOfSession(session)) : '',
    tool === undefined ? '' : tags.tool(tool),
  ];
  return {
    list: HISTORY,
    seq: createdSeq,
    actor: createdSeq,
    changedSeq,
    at: Math.floor(decisions.at(-1)?.at ?? context.raisedAt),
    tags: itsTags.join(''),
    words: wordsOf(
      title,
      tool,
      isOfTask ? undefined : session,
      choices,
      said,
      input,
      edit && JSON.parse(edit),
    ),
  };
}

async function taskEntry(reader: ActorReader, id: string): Promise<SearchEntry | undefined> {
  const task = await reader.get(taskKind, id);
  if (!task) return undefined;
  const { spec, addedAt } = task.snapshot.context;
  const { createdSeq, changedSeq } = task.row;
  return {
    list: TASKS,
    seq: createdSeq,
    actor: createdSeq,
    changedSeq,
    at: Math.floor(addedAt),
    tags: tags.id(id),
    words: wordsOf(spec.key, spec.title, spec.assignee, await reader.json(task, 'body')),
  };
}

/** A task names no approvers, so its review or block was anybody's to answer. */
export async function handoverEntry(
  reader: ActorReader,
  { id, seq, at, by, reason }: JournalEvent,
): Promise<SearchEntry | undefined> {
  const task = await reader.get(taskKind, id);
  if (!task) return undefined;
  const { key, title } = task.snapshot.context.spec;
  return {
    list: HISTORY,
    seq,
    actor: task.row.createdSeq,
    at: Date.parse(at),
    tags: [by ? tags.by(by) : '', tags.viewer(ANYONE), tags.id(id), tags.session(sessionOfTask(id))].join(''),
    words: wordsOf(key, title, by, reason),
  };
}
