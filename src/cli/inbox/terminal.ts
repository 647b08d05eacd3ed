import { createInterface, emitKeypressEvents, type Key as Keypress } from 'node:readline';
import { PassThrough } from 'node:stream';
import { bestEffort } from '../../internal.js';
import { onStopSignal } from '../exit.js';
import { hasColours, holdNotes, paint, type Line } from '../output/print.js';
import type { Size } from './state.js';

/** The alternate screen, no cursor, no wrapping at the margin, and bracketed paste. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const LEAVE = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';

export interface TerminalListener {
  onKey: (key: Key) => void;
  /** What was drawn is lost: the window has a new size, or the process is back from Ctrl-Z. */
  onReset: (size: Size) => void;
  /** Ctrl-C, a signal, or the end of the terminal. */
  onInterrupt: () => void;
}

export interface Terminal {
  size(): Size;
  /** One line for each row. */
  draw(lines: readonly Line[]): void;
  ring(): void;
  /** Leaves the terminal as it was found. */
  close(): void;
}

export function openTerminal({ onKey, onReset, onInterrupt }: TerminalListener): Terminal {
  const { stdin, stdout } = process;
  const colours = hasColours(stdout);
  const size = () => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  let drawn: string[] = [];

  const enter = () => {
    stdin.setRawMode(true);
    stdout.write(ENTER);
  };
  const leave = () => {
    stdout.write(LEAVE);
    // It throws if the terminal has hung up.
    bestEffort(() => stdin.setRawMode(false));
  };
  const reset = () => {
    drawn = [];
    onReset(size());
  };
  const suspend = () => {
    leave();
    // The whole job, as the terminal would. The call returns when the job is continued.
    process.kill(0, 'SIGTSTP');
    enter();
    reset();
  };

  // A stop from outside gives no chance to leave, and the shell resets the terminal meanwhile.
  // Node skips a change to the mode that it believes to be set, so this leaves first.
  const retake = () => {
    leave();
    // As in `leave`: a hang-up also sends SIGCONT.
    bestEffort(enter);
    reset();
  };

  const releaseNotes = holdNotes();
  const releaseSignals = onStopSignal(onInterrupt);
  // For a crash, which runs no `finally`.
  process.once('exit', leave);
  process.on('SIGCONT', retake);
  stdout.on('resize', reset);
  stdin.on('end', onInterrupt).on('error', onInterrupt);
  enter();
  const stopReading = readKeys(stdin, (key) => {
    if (key.name === 'ctrl+c') onInterrupt();
    else if (key.name === 'ctrl+z' && !key.pasted) suspend();
    else if (key.name === 'ctrl+l') reset();
    else onKey(key);
  });

  return {
    size,
    draw(lines) {
      const rows = lines.map((line) => paint(line, colours));
      const changes = rows
        .map((row, index) => (row === drawn[index] ? '' : `\x1b[${index + 1};1H\x1b[2K${row}`))
        .join('');
      drawn = rows;
      if (changes) stdout.write(changes);
    },
    ring: () => void stdout.write('\x07'),
    close() {
      stopReading();
      stdout.off('resize', reset);
      process.off('exit', leave).off('SIGCONT', retake);
      leave();
      releaseSignals();
      releaseNotes();
    },
  };
}

/** How long a lone Escape may still turn out to be the start of an arrow key. */
const ESCAPE_MS = 50;

export interface Key {
  /** The character itself, or a name such as `up`, `return` or `ctrl+c`. */
  name: string;
  /** What it types, if anything. */
  text?: string;
  pasted?: boolean;
}

/** Returns the way to stop reading. */
export function readKeys(input: NodeJS.ReadableStream, onKey: (key: Key) => void): () => void {
  let isInPaste = false;
  let burst: Key[] = [];

  const flush = () => {
    const keys = burst;
    burst = [];
    // Not every terminal brackets a paste, but nobody types different keys within one read.
    const isPaste = keys.some(({ name }) => name !== keys[0]?.name);
    for (const key of keys) {
      const endsLine = key === keys.at(-1) && key.name === 'return';
      onKey(isPaste && !endsLine ? { ...key, pasted: true } : key);
    }
  };
  const onKeypress = (text: string | undefined, press: Keypress) => {
    if (press.name === 'paste-start' || press.name === 'paste-end') isInPaste = press.name === 'paste-start';
    else if (burst.push({ ...toKey(text, press), pasted: isInPaste }) === 1) queueMicrotask(flush);
  };

  // An interface is the only way to give Node's decoder a timeout.
  emitKeypressEvents(input, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS }));
  input.on('keypress', onKeypress);
  return () => input.off('keypress', onKeypress).pause();
}

function toKey(text: string | undefined, { name = '', ctrl, meta }: Keypress): Key {
  if (ctrl) return { name: `ctrl+${name}` };
  if (meta && name !== 'escape') return { name: `meta+${name}` };
  if (text && !/\p{Control}/u.test(text)) return { name: text, text };
  return { name: name === 'enter' ? 'return' : name };
}
