import { canBeTriedAgain } from '../../text/another-try.js';
import { canBeApprovedByUnblock } from '../../text/missed-call.js';
import type { Context } from '../context.js';
import type { InboxItem } from '../inbox.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { viewPrompt, type Prompt } from '../prompts/prompt-view.js';
import type { WaitingItem } from './waiting-item.js';

/** Any title fits, however much of it JSON must escape. */
const MOST_FIELD_BYTES = 32 * 1024;

/** An item that is new in the inbox, with the ways to answer it. */
export type InboxNotification = InboxItem & {
  /** The same for every try, and another when the item comes back, is edited or escalates. */
  notificationId: string;
  /** Who asks for what, in a few lines of plain text. Here alone, whatever looks like a secret is masked. */
  preview: string;
  /** The item on the dashboard, or `null` if none is being served. It carries no token. */
  link: string | null;
  /** Each answer as a program and its arguments. `TEXT` stands for the human's own words. */
  commands: Record<string, string[]>;
};

/** @internal */
export async function composeMessage(
  context: Context,
  notificationId: string,
  waiting: WaitingItem,
): Promise<InboxNotification> {
  const { messenger } = context;
  const { item, missed, link = null } = await readItem(context, waiting);
  // Loaded late, with its library for diffs: most processes send nothing.
  const preview = (await import('../../text/preview.js')).previewOf(item, { missed }).text;
  const commands = Object.entries(answersTo(item, missed)).map(
    ([name, words]) => [name, messenger.commandFor(words)] as const,
  );
  return { ...item, notificationId, preview, link, commands: Object.fromEntries(commands) };
}

/** @internal All that a message is made from. */
export interface ItemInFull {
  item: InboxItem;
  /** The prompt that a blocked task missed. */
  missed: Prompt | undefined;
  link: string | undefined;
}

/** @internal */
export async function readItem({ engine, messenger }: Context, waiting: WaitingItem): Promise<ItemInFull> {
  const reader = await engine.read();
  const item = await waiting.view(reader);
  const missedId = item.kind === 'task' ? item.block?.missed?.id : undefined;
  const missed = missedId === undefined ? undefined : await reader.get(promptKind, missedId);
  return {
    item,
    missed: missed && (await viewPrompt(reader, missed)),
    link: await messenger.linkTo(item.id),
  };
}

/** One line of JSON. A large field is left out whole, and named: a part of an input could pass for all of it. */
export function toStdin(message: InboxNotification): string {
  const omitted = Object.entries(message)
    .filter(([, value]) => value !== undefined && Buffer.byteLength(JSON.stringify(value)) > MOST_FIELD_BYTES)
    .map(([name]) => name);
  const kept = Object.entries(message).filter(([name]) => !omitted.includes(name));
  return `${JSON.stringify({ ...Object.fromEntries(kept), omitted })}\n`;
}

function answersTo(item: InboxItem, missed: Prompt | undefined): Record<string, string[]> {
  const { id } = item;
  if (item.kind !== 'task') {
    // A message may be read long after the call has run again.
    const settle = (as: string) => ['settle', id, '--as', as, `--run=${item.run}`];
    if (item.state === 'unknown')
      return { done: settle('done'), ...(canBeTriedAgain(item) && { retry: settle('retry') }) };
    const deny = ['deny', id];
    if (item.notRun) return { deny };
    if (item.kind === 'question') return { reply: ['reply', id, 'TEXT'], deny };
    const wasEdited = item.decisions.some(({ edited }) => edited);
    return { approve: ['approve', id, ...(wasEdited ? [`--digest=${item.digest}`] : [])], deny };
  }
  // The board is always named, since the human's shell may have another in its environment.
  const task = (verb: string, ...flags: string[]) => ['task', verb, id, ...flags, `--board=${item.board}`];
  if (item.state === 'review')
    return { accept: task('accept'), requestChanges: task('request-changes', '--feedback', 'TEXT') };
  if (item.block?.missed?.isQuestion) return { unblock: task('unblock', '--note', 'TEXT') };
  if (!canBeApprovedByUnblock(missed)) return { unblock: task('unblock') };
  return { approve: task('unblock', '--approve'), unblock: task('unblock') };
}
