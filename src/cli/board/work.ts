import { HandraiseError, type JournalEvent, type WorkOptions, type WorkResult } from '../../index.js';
import { isTaskSession, taskOfSession } from '../../internal.js';
import { gistOf, waitsOnHuman } from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';
import { whenText } from '../../text/local-time.js';
import { EXIT, onStopSignal, Refusal } from '../exit.js';
import { pasteableLine, whileNotifying } from '../invocation.js';
import { note, outputColumns, print, printJson, type Line, type Tone } from '../output/print.js';
import { boardLines } from './list.js';
import type { BoardInvocation } from './lookup.js';
import { Progress } from './progress.js';
import { BOARD_ORDER, countsInWords, labelOf, TASK_TONES } from './wording.js';

export type WorkFlags = Omit<WorkOptions, 'handler' | 'signal'>;

export async function work(invocation: BoardInvocation, flags: WorkFlags): Promise<number> {
  const result = await whileNotifying(invocation.hr, () => dispatch(invocation, flags));
  if (invocation.json) printJson(result);
  else await printWhatIsLeft(invocation, result);
  if (result.status === 'stopped') return EXIT.cancelled;
  return result.status === 'budgetSpent' || result.counts?.blocked ? EXIT.failed : EXIT.done;
}

async function dispatch(invocation: BoardInvocation, flags: WorkFlags): Promise<WorkResult> {
  const { board, json } = invocation;
  // A fault in the display is no reason to end a night's work.
  const error = (fault: unknown) => note(`Warning: cannot show the progress. ${String(fault)}`);
  const hasScreen = !json && process.stdout.isTTY && process.env.TERM !== 'dumb';
  const progress = hasScreen ? new Progress(invocation, error) : undefined;
  const next = (line: Line) => (progress ? progress.add(line) : print([line]));
  const stopReporting = json ? undefined : reportChanges(invocation, { next, error });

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
    await stopReporting?.();
    progress?.close();
  }
}

async function printWhatIsLeft({ board, location }: BoardInvocation, { status, counts, reason }: WorkResult) {
  if (!counts) return;
  const left =
    status === 'stopped'
      ? []
      : await board.list({ state: ['blocked', 'review', 'ready', 'todo', 'scheduled'] });
  const used = usageInWords(await board.usage());
  print([
    ...(left.length > 0 ? [[], ...boardLines(left, Date.now(), { columns: outputColumns() }), []] : []),
    ...(reason ? [[reason]] : []),
    [`${status === 'drained' ? 'Drained' : 'Stopped'}: ${countsInWords(counts)}.`],
    ...(used ? [[`Used: ${used}.`]] : []),
    ...(left.some(waitsOnHuman) ? [[`To answer: ${pasteableLine(location, 'inbox')}`]] : []),
  ]);
}

interface Change {
  word: string;
  tone: Tone;
  remark?: string;
}

const WORD_COLUMNS = 'scheduled'.length;

/** Gives a line for each change on the board, in order. Returns the way to stop, once all have been given. */
function reportChanges(
  { hr, board }: BoardInvocation,
  observer: { next: (line: Line) => void; error: (error: unknown) => void },
): () => Promise<void> {
  const report = async (event: JournalEvent) => {
    const { at, session = '' } = event;
    const change = isTaskSession(session) ? changeOf(event) : undefined;
    // Another board's task is not found.
    const task = change && (await board.get(taskOfSession(session)));
    if (!task) return;
    const remark =
      event.event === 'pause' && task.pause?.until
        ? `until ${whenText(task.pause.until, Date.parse(at))}: ${change.remark}`
        : change.remark;
    observer.next([
      { text: `${at}  `, tone: 'dim' },
      { text: change.word.padEnd(WORD_COLUMNS), tone: change.tone },
      ` ${labelOf(task)}`,
      { text: remark ? `  ${gistOf(remark)}` : '', tone: 'dim' },
    ]);
  };

  let reported = Promise.resolve();
  const events = hr.events().subscribe({
    next: (event) => void (reported = reported.then(() => report(event)).catch(observer.error)),
    error: observer.error,
  });
  return () => {
    events.unsubscribe();
    return reported;
  };
}

function changeOf({ kind, id, event, from, to, by, reason, title = '' }: JournalEvent): Change | undefined {
  if (from === to) return undefined;
  if (kind === 'prompt' && to === 'pending')
    return { word: 'asks', tone: 'yellow', remark: `${id} ${title}` };
  if (kind === 'prompt' && from === 'pending')
    return { word: 'goes on', tone: 'cyan', remark: `${id} ${to}` };
  if (kind === 'task' && event === 'pause' && to === 'scheduled')
    return { word: 'paused', tone: 'yellow', remark: reason };
  const state = kind === 'task' ? BOARD_ORDER.find((name) => name === to) : undefined;
  return state && { word: state, tone: TASK_TONES[state], remark: event === 'claim' ? `by ${by}` : reason };
}
