import { visibleJson, visibleText } from '../internal.js';
import { EXIT, setExitCode } from './exit-code.js';
import { paint, type Line } from './text/line.js';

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
  process.stdout.write(`${visibleJson(JSON.stringify(value, withErrors, oneLine ? undefined : 2))}\n`);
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

/** Keeps notes off a full screen, where they would cover a prompt. Returns the way to write them. */
export function holdNotes(): () => void {
  const held: string[] = (heldNotes = []);
  return () => {
    heldNotes = undefined;
    process.stderr.write(held.join(''));
  };
}

/** JSON would leave an error empty. */
function withErrors(_key: string, value: unknown): unknown {
  if (!(value instanceof Error)) return value;
  return { name: value.name, message: value.message, code: 'code' in value ? value.code : undefined };
}
