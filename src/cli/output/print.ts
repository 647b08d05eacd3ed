import { visible, visibleJson, visibleText } from '../../internal.js';
import { errorAsJson } from '../../text/describe.js';
import { EXIT, setExitCode } from '../exit.js';

const SGR = { bold: 1, dim: 2, inverse: 7, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Tone = keyof typeof SGR;

/** Text never carries escape codes of its own: a tone is the only way to colour. */
export type Span = string | { text: string; tone?: Tone };

export type Line = readonly Span[];

export const textOf = (span: Span): string => (typeof span === 'string' ? span : span.text);

export const toneOf = (span: Span): Tone | undefined => (typeof span === 'string' ? undefined : span.tone);

/** The line as it is sent to a terminal. */
export function paint(line: Line, colours: boolean): string {
  return line
    .map((span) => {
      const text = visible(textOf(span));
      const tone = colours ? toneOf(span) : undefined;
      return tone ? `\x1b[${SGR[tone]}m${text}\x1b[0m` : text;
    })
    .join('');
}

const closing = new AbortController();
let heldNotes: string[] | undefined;

/** Aborts when stdout takes no more, as after `| head`. */
export const stdoutClosed: AbortSignal = closing.signal;

/** A reader that has left is no fault. It must not stop a command either, which may have a result to store. */
export function watchOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (stdoutClosed.aborted) return;
    closing.abort();
    if (error.code === 'EPIPE' || process.stdout.isTTY) return;
    note(`Cannot write the output: ${error.message}`);
    setExitCode(EXIT.failed);
  });
}

/** Honours NO_COLOR. */
export function hasColours(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}

/** What a command reports, on stdout. */
export function print(lines: readonly Line[]): void {
  const colours = hasColours(process.stdout);
  process.stdout.write(lines.map((line) => `${paint(line, colours)}\n`).join(''));
}

/** Text of several lines. A program that reads it from a pipe gets it as it is. */
export function printText(text: string): void {
  process.stdout.write(process.stdout.isTTY ? visibleText(text) : text);
}

/** A pipe has no width, and gets everything. */
export function outputColumns(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Infinity;
}

export function printJson(value: unknown, { oneLine = !process.stdout.isTTY } = {}): void {
  const json = JSON.stringify(value, (_, field: unknown) => errorAsJson(field), oneLine ? undefined : 2);
  process.stdout.write(`${visibleJson(json)}\n`);
}

/** What a command has to say besides, on stderr: one line, and any details below it. */
export function note(...lines: string[]): void {
  const colours = hasColours(process.stderr);
  const painted = lines.map((text, index) =>
    paint([index === 0 ? { text: 'handraise: ', tone: 'dim' } : '  ', text], colours),
  );
  const text = `${painted.join('\n')}\n`;
  if (heldNotes) heldNotes.push(text);
  else process.stderr.write(text);
}

export const printWarning = ({ message }: Error): void => note(`Warning: ${message}`);

/** Keeps notes off a full screen, where they would cover a prompt. Returns the way to write them. */
export function holdNotes(): () => void {
  const held: string[] = (heldNotes = []);
  return () => {
    heldNotes = undefined;
    process.stderr.write(held.join(''));
  };
}
