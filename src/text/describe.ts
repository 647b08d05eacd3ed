import { formatDuration } from '../base/format-time.js';
import { plainProse } from '../base/visible.js';
import type { Grant, JournalEvent, Prompt } from '../index.js';
import { shellLine, shellLines } from './shell-line.js';

export type Call = Pick<Prompt, 'tool' | 'input'>;

const MOST_INDENT = 8;
const COMMAND_IN_HEADING = 60;

/** One line, of any length. A title is the asker's claim, so what would run always follows it. */
export function summaryOf(prompt: Prompt): string {
  const choices = prompt.choices && `[${prompt.choices.join(' | ')}]`;
  const title = ownTitleOf(prompt);
  const words = wordsOfTurn(prompt);
  return [title && oneLine(title), choices ?? (words ? oneLine(words) : callOf(prompt))]
    .filter(Boolean)
    .join(' · ');
}

/** What an agent last said, for the question that holds its turn while the human is away. It is prose, and no call. */
export function wordsOfTurn({ kind, input }: Prompt): string | undefined {
  const { lastWords, ...rest } = kind === 'question' && isRecord(input) ? input : {};
  return typeof lastWords === 'string' && Object.keys(rest).length === 0 ? lastWords : undefined;
}

/** Prose for a row of a list. */
export function oneLine(text: string): string {
  return plainProse(text)
    .replaceAll(/(?:[ \t]|\r?\n)+/g, ' ')
    .trim();
}

/** The title, unless it only repeats the tool or the command. Padding could push the call out of sight. */
export function ownTitleOf(prompt: Prompt): string | undefined {
  const { title, tool, input, requestedInput = input } = prompt;
  const argv = argvOf({ tool, input: requestedInput });
  return title === tool || (argv && title === titleOfCommand(argv)) ? undefined : withoutPadding(title);
}

/** A line keeps the indent that a nested list needs, and a paragraph its one empty line. */
function withoutPadding(text: string): string {
  const lines = text.split(/\r?\n/).map((line) => {
    const indent = line.slice(0, MOST_INDENT).match(/^ */)?.[0] ?? '';
    const words = line.replaceAll(/[\p{Space_Separator}\t]{2,}/gu, ' ').replace(/^[ \t]|[ \t]$/g, '');
    return words && indent + words;
  });
  return lines
    .join('\n')
    .replaceAll(/\n{3,}/g, '\n\n')
    .trim();
}

/** What a prompt is called, and the further lines of its title. A command with no title is called by how it starts. */
export function headingOf(prompt: Prompt): { heading: string; rest: string } {
  const argv = argvOf(prompt);
  const title = ownTitleOf(prompt);
  if (title === undefined && argv) return { heading: startOf(shellLines(argv)), rest: '' };
  const [heading = '', ...rest] = (title ?? prompt.title).split('\n');
  return { heading, rest: rest.join('\n').replace(/^\n/, '') };
}

function startOf(command: string): string {
  const start = command.slice(0, 10 * COMMAND_IN_HEADING).replaceAll(/\s+/g, ' ');
  return excerpt(start, COMMAND_IN_HEADING);
}

/** Who asks. A connected agent's session keeps its name when it changes branch, so that is in `meta`. */
export function askerOf({ session, meta }: Prompt): string {
  const { agent, branch } = isRecord(meta) ? meta : {};
  return typeof agent === 'string' && typeof branch === 'string'
    ? `${session} on ${excerpt(branch, 60)}`
    : session;
}

export function titleOfCommand(argv: readonly string[]): string {
  return excerpt(shellLine(argv), 200);
}

export function coverageOf(grant: Grant): string {
  if (grant.prefix) return `${grant.tool}: ${prefixText(grant.prefix)}`;
  if (grant.anyInput) return `${grant.tool} with any input`;
  // The same command in another folder is not covered.
  const rest =
    argvOf(grant) && isRecord(grant.input) ? JSON.stringify({ ...grant.input, command: undefined }) : '{}';
  return rest === '{}' ? callOf(grant) : `${callOf(grant)} · ${rest}`;
}

/** All that a remembered prefix covers. */
export function prefixText({ words, project, unsandboxed }: NonNullable<Grant['prefix']>): string {
  const sandbox = unsandboxed ? ', outside the sandbox too' : '';
  return `"${shellLine(words)}" with any arguments, in ${project} and its worktrees${sandbox}`;
}

/** The command of a call such as `run` makes. */
export function argvOf({ tool, input }: Call): string[] | undefined {
  const command = tool === 'shell' && isRecord(input) ? input.command : undefined;
  const isArgv =
    Array.isArray(command) && command.length > 0 && command.every((word) => typeof word === 'string');
  return isArgv ? command : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What a human must know of a call that has come back to the inbox. */
export function notRunText({ notRun, by }: Prompt): string | undefined {
  return notRun && `This call was approved${by ? ` by ${by}` : ''}, and has not run. ${notRun.advice}`;
}

/** Until it expires, or its approval lapses. */
export function timeLeft({ expiresAt, notRun }: Pick<Prompt, 'expiresAt' | 'notRun'>, now: number): string {
  return formatDuration(Math.ceil((Date.parse(notRun?.lapsesAt ?? expiresAt) - now) / 1000) * 1000);
}

export function timeSince(since: string, now: number): string {
  return formatDuration(Math.max(0, Math.floor((now - Date.parse(since)) / 1000) * 1000));
}

/** What the journal notes of a user's actor besides the steps of its machine. */
const BOOKKEEPING = new Map([
  ['handraise.post', '(stored)'],
  ['handraise.retry', '(threw)'],
  ['handraise.drop', '(dropped)'],
  ['handraise.release', '(retried)'],
  ['handraise.send', '(sent)'],
  ['handraise.register', '(systemId)'],
  ['handraise.finish', '(finished)'],
  ['handraise.delete', '(deleted)'],
]);

/** Shortens XState's own, such as `xstate.after.holdTime.conch.held` or `xstate.done.actor.0.refund.paying`. */
export function eventName(event: string): string {
  const delay = /^xstate\.after\.([^.]+)/.exec(event)?.[1];
  if (delay) return /^\d+$/.test(delay) ? `after ${delay} ms` : delay;
  const [, news, child] =
    /^xstate\.(done|error|snapshot)\.(?:actor\.)?(?:\d+\.[^.]+\.)?(.+)/.exec(event) ?? [];
  return news ? `${news}: ${child}` : (BOOKKEEPING.get(event) ?? event);
}

/** What is to be said of a message between users' actors, besides its name. */
export function messageRemarks(
  entry: Pick<JournalEvent, 'waiting' | 'sender' | 'parent' | 'payload' | 'payloadBytes'>,
): string[] {
  const { waiting, sender, parent, payload, payloadBytes } = entry;
  return [
    waiting && `"${eventName(waiting)}"`,
    parent && `for ${parent.kind} ${parent.id}`,
    sender && `from ${sender.kind} ${sender.id}`,
    payload && excerpt(JSON.stringify(payload), 200),
    payloadBytes && `(${payloadBytes.toLocaleString('en')} bytes, not kept)`,
  ].filter((remark) => typeof remark === 'string');
}

export const awaitsMachine = (machine: string): string =>
  `No process has handled it yet. It waits in the store for one that has the machine "${machine}".`;

/** For the question that a stuck actor asks: which actor that is, and what the choices do. */
export function stuckOf({ meta, session, choices }: Prompt) {
  const { kind, id } = isRecord(meta) && isRecord(meta.stuck) ? meta.stuck : {};
  if (!session.startsWith('actors:') || choices?.join() !== 'retry,drop') return undefined;
  if (typeof kind !== 'string' || typeof id !== 'string') return undefined;
  const advice =
    'Its data is untouched, and it keeps trying by itself, so it goes on once its machine is mended. ' +
    '"retry" tries again now. "drop" throws this one event away for good. Denying only puts the question off.';
  return { kind, id, advice };
}

/** JSON would leave an error empty. Any other value comes back as it is. */
export function errorAsJson(value: unknown): unknown {
  if (!(value instanceof Error)) return value;
  return { name: value.name, message: value.message, code: 'code' in value ? value.code : undefined };
}

export function excerpt(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/\p{Surrogate}$/u, '')}…`;
}

export function callOf(call: Call): string {
  const argv = argvOf(call);
  return argv ? `$ ${shellLine(argv)}` : [call.tool, JSON.stringify(call.input)].filter(Boolean).join(' ');
}
