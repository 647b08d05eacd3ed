import { isoTime } from '../../base/format-time.js';
import { fromJsonText } from '../../base/json-text.js';
import { shLine } from '../../base/sh-line.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { activeGrantStates, grantKind } from '../prompts/grant-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { readRequestedInput } from '../prompts/prompt-payloads.js';
import { readTasks, type StoredTask } from './task-kind.js';
import { summaryOf, type Task } from './task-view.js';

/** Each part has its own share, so that a long one cannot push out the others. The body's limit is its own. */
const SHARE_BYTES = { notes: 32 * 1024, parents: 24 * 1024, attempts: 8 * 1024, approvals: 32 * 1024 };

/** handraise adds these to an agent's call. */
const PLACE_FIELDS = ['_cwd', '_host'];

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

const HOW_AN_AGENT_REPORTS = `${HOW_TO_REPORT}

You work unattended, in the current folder. Leave your changes there: you need not commit them. When you have finished, call one of these tools of the MCP server "handraise", and end your turn:

- complete_task, with a summary of what you did, for the tasks that come after this one
- request_review, with a summary of what a human should look at
- block_task, with what you need from a human
- fail_task, with what went wrong

To ask a human, call ask_question or ask_approval. Nobody reads a question in your last message.`;

type PastAttempt = Task['attempts'][number];

/** What a worker is told, as Markdown. */
export async function briefingFor(reader: ActorReader, task: Task, ownCommand: string[]): Promise<string> {
  return joined([...(await partsOf(reader, task)), howToReport(shLine(ownCommand))]);
}

/** For a coding agent that a driver runs. Its sandbox may keep a command from the store, so it reports by tools. */
export async function agentBriefingFor(reader: ActorReader, task: Task): Promise<string> {
  return joined([...(await partsOf(reader, task)), await approvalsOf(reader, task), HOW_AN_AGENT_REPORTS]);
}

/** The next message of a conversation: what has happened since the attempt in which the agent last spoke began. */
export async function followUpFor(reader: ActorReader, task: Task, since: PastAttempt): Promise<string> {
  const hasEndedSince = ({ snapshot }: StoredTask) =>
    isoTime(snapshot.context.attempts.at(-1)?.endedAt ?? 0) >= since.startedAt;
  const notes = task.comments.filter(({ at }) => at >= since.startedAt);
  const attempts = task.attempts.filter(({ number }) => number >= since.number);
  return joined([
    `Your task is yours again: ${task.title.replace(LINE_BREAK, ' ')}`,
    section('How your last attempt ended', attempts.map(attemptEntry), SHARE_BYTES.attempts),
    section('New notes', notes.map(noteEntry), SHARE_BYTES.notes),
    await parentsOf(reader, task, hasEndedSince),
    await approvalsOf(reader, task),
    'Go on from where you were, and then report again with one of the handraise tools.',
  ]);
}

const joined = (parts: (string | undefined)[]) => `${parts.filter(Boolean).join('\n\n')}\n`;

async function partsOf(reader: ActorReader, task: Task): Promise<(string | undefined)[]> {
  return [
    `# ${task.title.replace(LINE_BREAK, ' ')}`,
    task.body,
    section('Notes', task.comments.map(noteEntry), SHARE_BYTES.notes),
    await parentsOf(reader, task),
    section('Earlier attempts', task.attempts.map(attemptEntry), SHARE_BYTES.attempts),
  ];
}

const noteEntry = ({ kind, by, at, text }: Task['comments'][number]) =>
  entryOf(`${NOTE_HEADINGS[kind]} ${by}, ${at}`, text);

const attemptEntry = ({ number, outcome, text }: PastAttempt) =>
  entryOf(`Attempt ${number}: ${outcome}`, text);

async function parentsOf(reader: ActorReader, task: Task, isWanted?: (parent: StoredTask) => boolean) {
  const parents: string[] = [];
  for await (const parent of readTasks(reader, task.after, { skipsDamaged: true }))
    if (isWanted?.(parent) ?? true)
      parents.push(entryOf(parent.snapshot.context.spec.title, summaryOf(parent) ?? '(It left no summary.)'));
  return section('What the tasks before this one did', parents, SHARE_BYTES.parents);
}

/** A late approval covers exactly one input, so the agent is shown that. */
async function approvalsOf(reader: ActorReader, { session }: Task): Promise<string | undefined> {
  const entries: string[] = [];
  for (const grant of await reader.find(grantKind, { session, states: activeGrantStates })) {
    const prompt = grant.snapshot.context.covers.once && (await reader.get(promptKind, grant.id));
    if (!prompt) continue;
    const { tool, title } = prompt.snapshot.context.request;
    const input = fromJsonText(await readRequestedInput(reader, prompt));
    const ownFields = JSON.stringify(input, (name, value: unknown) =>
      PLACE_FIELDS.includes(name) ? undefined : value,
    );
    entries.push(entryOf(tool ?? `ask_approval: ${title}`, ownFields));
  }
  const heading = 'A human has now approved this call. It has not run: make it again, exactly as it was';
  return section(heading, entries, SHARE_BYTES.approvals);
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
