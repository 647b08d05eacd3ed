import { plainProse, visible } from '../base/visible.js';
import type { InboxItem, Prompt, Task } from '../index.js';
import { partsOf, type CallPart } from './call-parts.js';
import { askerOf, excerpt, isRecord, ownTitleOf, stuckOf, type Call } from './describe.js';
import { sourceOf } from './describe-task.js';
import { lineDiff, type DiffLine } from './line-diff.js';
import { maskField, maskSecrets, mayRunItsSecrets } from './mask-secrets.js';
import { withoutEscapes } from './program-output.js';

/** It fits one section of a Slack message, and leaves room in a Telegram message for what became of the item. */
const MOST_CHARACTERS = 2800;
const MOST_LINES = 60;
/** An input may be megabytes. Nothing longer than this is searched for secrets, or shown. */
const MOST_READ = 16_000;
const SHORT_TITLE = 200;
const CUT = '… (too long to show whole)';

/** An item in a few lines of plain text, with secrets masked and hidden characters spelt out. */
export interface Preview {
  text: string;
  /** Why something that a human would decide on was left out. Absent if nothing was. */
  gap?: 'length' | 'titlesOnly' | 'mask' | undefined;
}

interface PreviewOptions {
  /** The prompt that a blocked task missed, whose call an unblock can approve. */
  missed?: Prompt | undefined;
  titlesOnly?: boolean;
}

/** Every line begins with a word or a mark of ours, so that an agent's text cannot pose as another line. */
export function previewOf(item: InboxItem, { missed, titlesOnly = false }: PreviewOptions = {}): Preview {
  const { source, title, details } = item.kind === 'task' ? taskLines(item, missed) : promptLines(item);
  const titled = (text: string | undefined) =>
    textLines(item.kind === 'question' ? 'Question' : 'Title', text && plainProse(text));
  if (titlesOnly) {
    const short = fit([...source, ...titled(title)]);
    return item.kind === 'question' && details.length === 0 ? short : { ...short, gap: 'titlesOnly' };
  }
  const whole = fit([...source, ...titled(title), ...details]);
  if (!whole.gap)
    return hidesCommand(item.kind === 'task' ? missed : item) ? { ...whole, gap: 'mask' } : whole;
  if (details.length === 0) return whole;
  const shortTitle = title && excerpt(maskSecrets(cut(title)), SHORT_TITLE);
  // A title is only the asker's claim, and must not push the call out of sight.
  return fit([...source, ...titled(shortTitle?.replaceAll('\n', ' ')), ...details, CUT]);
}

/** A choice, as a button or a list shows it. */
export const previewLine = (text: string): string => visible(maskSecrets(cut(text)));

function promptLines(prompt: Prompt) {
  const { tool, meta, offer, state, reason, notRun, choices = [] } = prompt;
  const project = isRecord(meta) && typeof meta.project === 'string' ? meta.project : offer?.project;
  return {
    source: [
      `From: ${previewLine(askerOf(prompt))}`,
      ...textLines('Project', project),
      ...textLines('Tool', tool),
    ],
    title: ownTitleOf(prompt),
    details: [
      ...callLines(prompt),
      ...choices.map((choice, index) => `${index + 1}. ${previewLine(choice)}`),
      ...textLines('Advice', stuckOf(prompt)?.advice),
      ...textLines('Approved and not run', notRun?.advice),
      ...textLines('What happened', state === 'unknown' ? reason : undefined),
    ],
  };
}

function taskLines(task: Task, missed: Prompt | undefined) {
  const { block, summary, work } = task;
  const asked = missed && promptLines(missed);
  return {
    source: [`Task: ${previewLine(sourceOf(task))}`, ...textLines('Project', projectOf(task))],
    title: task.title,
    details: [
      ...textLines('Blocked', block && withoutEscapes(block.reason)),
      ...textLines('Summary', block ? undefined : summary && withoutEscapes(summary)),
      ...textLines('Commit', block ? undefined : work?.commit.slice(0, 12)),
      ...(asked
        ? [...textLines('It asked', asked.title), ...textLines('Tool', missed.tool), ...asked.details]
        : []),
    ],
  };
}

function projectOf({ workspace }: Task): string | undefined {
  if (workspace?.type === 'worktree') return workspace.repository;
  return workspace?.type === 'folder' ? workspace.path : undefined;
}

/** A file's text is only written, so it is left out. */
function hidesCommand(call: Call | undefined): boolean {
  const parts = partsOf(call ?? {}).flatMap((part) => {
    if (part.type === 'command') return { command: part.line };
    return part.type === 'field' ? { [part.name ?? 'input']: part.value } : [];
  });
  return mayRunItsSecrets(parts);
}

/** It stops once there is more than fits. */
function callLines(call: Call): string[] {
  const lines: string[] = [];
  for (const part of partsOf(call)) {
    lines.push(...partLines(part));
    if (fit(lines).gap) break;
  }
  return lines;
}

function partLines(part: CallPart): string[] {
  switch (part.type) {
    case 'command':
      return maskedLines(part.line).map((line, index) => `${index === 0 ? '$' : '>'} ${line}`);
    case 'diff':
      return diffLines(part.heading, lineDiff(cut(part.before), cut(part.after)));
    case 'patch':
      return diffLines(part.heading, part.lines);
    case 'field':
      return fieldLines(part.name ?? 'input', part.value);
  }
}

const MARKS = { kept: '│', meta: '│', removed: '-', added: '+' };

/** Masked as one text, since a private key spans lines. */
function diffLines(heading: string, lines: DiffLine[]): string[] {
  const masked = maskedLines(lines.map(({ text }) => text).join('\n'));
  return [
    `@@ ${previewLine(heading)}`,
    ...masked.slice(0, lines.length).map((text, index) => `${MARKS[lines[index]?.change ?? 'kept']} ${text}`),
  ];
}

/** The dot tells a field of the input from a line of ours, such as `Title`. */
function fieldLines(name: string, value: unknown): string[] {
  const label = `· ${/^[\w-]{1,100}$/.test(name) ? name : previewLine(JSON.stringify(name))}`;
  if (typeof value === 'string' && value.includes('\n')) return textLines(label, value);
  const json = JSON.stringify(value);
  if (json.length > MOST_READ) return textLines(label, json);
  return [`${label}: ${visible(JSON.stringify(maskField(name, value)))}`];
}

function textLines(label: string, text: string | undefined): string[] {
  if (!text) return [];
  const lines = maskedLines(text);
  return lines.length === 1
    ? [`${label}: ${lines.join()}`]
    : [`${label}:`, ...lines.map((line) => `│ ${line}`)];
}

const maskedLines = (text: string) => maskSecrets(cut(text)).split('\n').map(visible);

/** The padding makes the text too long for `fit`, however much of it is then masked. */
function cut(text: string): string {
  return text.length <= MOST_READ ? text : excerpt(text, MOST_READ) + '…'.repeat(MOST_CHARACTERS);
}

function fit(lines: string[]): Preview {
  const text = lines.slice(0, MOST_LINES).join('\n');
  if (lines.length <= MOST_LINES && text.length <= MOST_CHARACTERS)
    return { text, gap: lines.at(-1) === CUT ? 'length' : undefined };
  return { text: `${excerpt(text, MOST_CHARACTERS - CUT.length - 2)}\n${CUT}`, gap: 'length' };
}
