import type { InboxItem, JournalEvent, Prompt } from '../../index.js';
import type { ChannelSettings, ChatItem, Ending } from '../../internal.js';
import { votesText } from '../../text/approvers.js';
import { excerpt } from '../../text/describe.js';
import { previewLine, previewOf } from '../../text/preview.js';
import { answersTo, type Answer } from './answers.js';
import { toButtonData } from './button-data.js';
import type { Card } from './platform.js';

/** With a preview, this fits a Telegram message. */
const STATUS_CHARACTERS = 700;
const REASON_CHARACTERS = 300;

const HEADLINES: Record<string, string | undefined> = {
  approve: 'Approved',
  deny: 'Denied',
  reply: 'Answered',
  settle: 'Settled',
  accept: 'Accepted',
  requestChanges: 'Changes requested',
  unblock: 'Unblocked',
  claim: 'Started',
  expired: 'Expired',
  cancelled: 'Cancelled',
  archived: 'Archived',
};

const GAPS = {
  length: 'It is too long to show whole.',
  titlesOnly: 'Only titles are sent here.',
  mask: 'It may run what is masked.',
};

/** What that channel shows of the item, and the answers that it takes. */
export function offerOf(found: ChatItem, { titlesOnly }: ChannelSettings) {
  const preview = previewOf(found.item, { missed: found.missed, titlesOnly });
  return { preview, answers: answersTo(found, !preview.gap) };
}

export function openCard(found: ChatItem, channel: ChannelSettings): Card {
  const { item, link } = found;
  const { preview, answers } = offerOf(found, channel);
  const status = [
    ...(item.kind === 'task' ? [] : [...votesText(item), ...expiryOf(item)]),
    ...(preview.gap ? [`${GAPS[preview.gap]} To let it go ahead, use the inbox.`] : []),
    `Id: ${item.id}`,
  ];
  const toButton = ({ name, label, look, text }: Answer) => ({
    label,
    look,
    data: toButtonData(found, name, text !== undefined),
  });
  return {
    headline: headlineOf(item),
    preview: preview.text,
    status: statusOf(status),
    buttons: answers.map(toButton),
    replyHint: answers.find(({ text }) => text)?.text?.hint,
    link,
  };
}

export function endedCard(
  { shown, wasEdited, event, prompt }: Ending,
  { titlesOnly }: ChannelSettings,
): Card {
  const card = (headline: string, ...status: string[]) => ({
    headline,
    preview: shown,
    status: statusOf(status),
    buttons: [],
  });
  const decisions = prompt?.decisions ?? [];
  const editor = decisions.findLast(({ edited }) => edited)?.by;
  // The outcome is that of another input than this message shows, and must not pass for this one's.
  if (wasEdited)
    return card(
      'Edited',
      `${editor ?? 'Somebody'} changed the input. What is shown here does not run.`,
      ...(event ? [`The new input: ${howOf(event, prompt)}`] : []),
    );
  if (!event) return card('No longer waiting', 'It is not waiting for an answer here.');
  const words = event.event === 'reply' ? prompt?.answer : event.reason;
  const said = words && !titlesOnly ? [`“${excerpt(previewLine(words), REASON_CHARACTERS)}”`] : [];
  return card(verbOf(event), howOf(event, prompt), ...said);
}

function headlineOf(item: InboxItem): string {
  if (item.kind === 'task') return item.state === 'review' ? 'Review needed' : 'Task blocked';
  if (item.state === 'unknown') return 'Outcome unknown';
  if (item.notRun) return 'Approved and not run';
  return item.kind === 'question' ? 'Question' : 'Approval needed';
}

function expiryOf({ state, expiresAt, notRun }: Prompt): string[] {
  const time = state === 'pending' ? expiresAt : notRun?.lapsesAt;
  return time ? [`Expires ${time.slice(0, 16).replace('T', ' ')} UTC`] : [];
}

/** An approval whose edit a rule denies ends as `denied`. */
const verbOf = ({ event, to }: JournalEvent) =>
  HEADLINES[to === 'denied' ? 'deny' : event] ?? HEADLINES[to] ?? 'No longer waiting';

function howOf(event: JournalEvent, prompt: Prompt | undefined): string {
  const verb = verbOf(event);
  if (event.to === 'expired')
    return event.from === 'approved' ? 'Nobody ran it in time.' : 'Nobody decided in time.';
  const voters =
    verb === 'Approved' || verb === 'Answered'
      ? (prompt?.approvers?.flatMap(({ votes }) => votes) ?? [])
      : [];
  const names = [...new Set([...voters, ...(event.by ? [event.by] : [])])];
  const by = names.length > 0 ? ` by ${new Intl.ListFormat('en-GB').format(names)}` : '';
  const as = event.event === 'settle' ? (event.to === 'succeeded' ? ', as done' : ', for another try') : '';
  return `${verb}${by}${as}.`;
}

const statusOf = (lines: string[]) => excerpt(lines.map(previewLine).join('\n'), STATUS_CHARACTERS);
