import { HandraiseError, type WorkOptions, type WorkResult } from '../../index.js';
import { waitsOnHuman } from '../../text/describe-task.js';
import { EXIT } from '../exit-code.js';
import { Refusal } from '../failure.js';
import { pasteableLine } from '../location.js';
import { note, outputColumns, print, printJson } from '../output.js';
import { onStopSignal } from '../signals.js';
import type { Line } from '../text/line.js';
import { whileNotifying } from '../while-notifying.js';
import { boardLines } from './board-lines.js';
import { narrateChanges } from './narrate-changes.js';
import { Progress } from './progress.js';
import type { BoardInvocation } from './with-board.js';
import { countsInWords } from './wording.js';

export type WorkFlags = Pick<WorkOptions, 'command' | 'concurrency' | 'drain' | 'onExit' | 'assignee'>;

export async function work(invocation: BoardInvocation, flags: WorkFlags): Promise<number> {
  const result = await whileNotifying(invocation.hr, () => dispatch(invocation, flags));
  if (invocation.json) printJson(result);
  else await sayWhatIsLeft(invocation, result);
  if (result.status === 'stopped') return EXIT.cancelled;
  return result.counts?.blocked ? EXIT.failed : EXIT.done;
}

async function dispatch(invocation: BoardInvocation, flags: WorkFlags): Promise<WorkResult> {
  const { board, json } = invocation;
  // A fault in the display is no reason to end a night's work.
  const error = (fault: unknown) => note(`Warning: cannot show the progress. ${String(fault)}`);
  const hasScreen = !json && process.stdout.isTTY && process.env.TERM !== 'dumb';
  const progress = hasScreen ? new Progress(invocation, error) : undefined;
  const next = (line: Line) => (progress ? progress.add(line) : print([line]));
  const stopNarrating = json ? undefined : narrateChanges(invocation, { next, error });

  const stopping = new AbortController();
  onStopSignal(() => {
    const text = 'Stopping: the workers are being ended, and their tasks go back on the board.';
    if (progress) progress.add([{ text, tone: 'yellow' }]);
    else note(text);
    stopping.abort();
  });
  try {
    return await board.work({ ...flags, signal: stopping.signal });
  } catch (fault) {
    // The command line was well formed, so a worker that is missing is no wrong usage.
    throw fault instanceof HandraiseError && fault.code === 'invalid_argument'
      ? new Refusal(fault.message)
      : fault;
  } finally {
    await stopNarrating?.();
    progress?.close();
  }
}

async function sayWhatIsLeft({ board, location }: BoardInvocation, { status, counts }: WorkResult) {
  if (!counts) return;
  const isDrained = status === 'drained';
  const left = isDrained
    ? await board.list({ state: ['blocked', 'review', 'ready', 'todo', 'scheduled'] })
    : [];
  print([
    ...(left.length > 0 ? [[], ...boardLines(left, Date.now(), { columns: outputColumns() }), []] : []),
    [`${isDrained ? 'Drained' : 'Stopped'}: ${countsInWords(counts)}.`],
    ...(left.some(waitsOnHuman) ? [[`To answer: ${pasteableLine(location, 'inbox')}`]] : []),
  ]);
}
