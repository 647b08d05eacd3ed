import { shLine } from '../../base/sh-line.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { readTasks } from './task-kind.js';
import { summaryOf, type Task } from './task-view.js';

/** Each part has its own share, so that a long one cannot push out the others. The body's limit is its own. */
const SHARE_BYTES = { notes: 32 * 1024, parents: 24 * 1024, attempts: 8 * 1024 };

/** Begins the last part, which is for a worker with a shell. */
const HOW_TO_REPORT = '## How to report';

const howToReport = (handraise: string) => `${HOW_TO_REPORT}

When you have finished, run one of these, and then exit:

    ${handraise} task complete --summary "What you did, for the tasks that come after this one"
    ${handraise} task request-review --summary "What a human should look at"
    ${handraise} task block --reason "What you need from a human"
    ${handraise} task fail --reason "What went wrong"

To wait for a human, run one of these. The first exits with 0 if they approve, and the second prints their answer:

    ${handraise} ask "What you want to do"
    ${handraise} ask --question "What you need to know"

Exit code 124 means that nobody answered. Then block the task, and exit.`;

/** What a worker is told, as Markdown. */
export async function briefingFor(reader: ActorReader, task: Task, ownCommand: string[]): Promise<string> {
  const parents: string[] = [];
  for await (const parent of readTasks(reader, task.after, { skipsDamaged: true }))
    parents.push(entryOf(parent.snapshot.context.spec.title, summaryOf(parent) ?? '(It left no summary.)'));
  const notes = task.comments.map(({ kind, by, at, text }) =>
    entryOf(`${NOTE_HEADINGS[kind]} ${by}, ${at}`, text),
  );
  const attempts = task.attempts.map(({ number, outcome, text }) =>
    entryOf(`Attempt ${number}: ${outcome}`, text),
  );
  const parts = [
    `# ${task.title.replace(LINE_BREAK, ' ')}`,
    task.body,
    section('Notes', notes, SHARE_BYTES.notes),
    section('What the tasks before this one did', parents, SHARE_BYTES.parents),
    section('Earlier attempts', attempts, SHARE_BYTES.attempts),
    howToReport(shLine(ownCommand)),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** For a worker that reports through tools or over HTTP. */
export function withoutCommands(briefing: string): string {
  return briefing.slice(0, briefing.lastIndexOf(HOW_TO_REPORT)).trim();
}

const NOTE_HEADINGS = { comment: 'Comment from', unblock: 'Unblocked by', feedback: 'Changes requested by' };

const LINE_BREAK = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/g;

/** Quoted, or an agent's text could hold a heading that passes for a human's note. */
function entryOf(heading: string, text: string | undefined): string {
  const quote = text ? `\n\n> ${text.replace(LINE_BREAK, '\n> ')}` : '';
  return `### ${heading.replace(LINE_BREAK, ' ')}${quote}`;
}

/** Keeps the latest entries that fit, and says what it leaves out. */
function section(heading: string, entries: string[], shareBytes: number): string | undefined {
  if (entries.length === 0) return undefined;
  const kept: string[] = [];
  let leftBytes = shareBytes;
  for (const entry of entries.toReversed()) {
    const bytes = Buffer.from(entry);
    if (bytes.length > leftBytes && kept.length > 0) break;
    kept.unshift(
      bytes.length > leftBytes ? `${bytes.subarray(0, leftBytes).toString()}… (cut short)` : entry,
    );
    leftBytes -= bytes.length;
  }
  const omitted = entries.length - kept.length;
  return [
    `## ${heading}`,
    ...(omitted > 0 ? [`(${omitted} earlier ones are left out. \`handraise task show\` has them.)`] : []),
    ...kept,
  ].join('\n\n');
}
