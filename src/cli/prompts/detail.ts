import type { Prompt } from '../../index.js';
import type { TaskName } from '../../internal.js';
import { partsOf, rowsOfField, type CallPart } from '../../text/call-parts.js';
import { anotherTryText } from '../../text/another-try.js';
import { approversText } from '../../text/approvers.js';
import {
  argvOf,
  askerOf,
  notRunText,
  ownTitleOf,
  stuckOf,
  wordsOfTurn,
  type Call,
} from '../../text/describe.js';
import { gistOf } from '../../text/describe-task.js';
import { lineDiff, type DiffLine } from '../../text/line-diff.js';
import { wrap, wrapWords } from '../output/columns.js';
import type { Line } from '../output/print.js';

const INDENT = '  ';

const label = (text: string) => ({ text, tone: 'dim' }) as const;

/** `forTask` is the task whose worker raised it. */
export type ShownPrompt = Prompt & { forTask?: TaskName };

/** Everything that a human decides on, with nothing left out, in rows of at most `width` columns. */
export function promptDetail(prompt: ShownPrompt, width: number): Line[] {
  const { tool, requestedInput, choices = [], state, run, reason = '' } = prompt;
  const title = ownTitleOf(prompt);
  const editor = prompt.decisions.findLast(({ edited }) => edited)?.by;
  const stuck = state === 'pending' ? stuckOf(prompt) : undefined;
  const notRun = notRunText(prompt);
  const indented = (lines: Line[]) => lines.flatMap((line) => wrap([INDENT, ...line], width, INDENT.length));
  const asker: Line = [
    { text: askerOf(prompt), tone: 'cyan' },
    label(state === 'pending' ? ' asks' : ' asked'),
    ...(tool === undefined ? [] : [label(' to use '), { text: tool, tone: 'cyan' } as const]),
  ];
  const words = wordsOfTurn(prompt);
  const exact = [
    ...(words ? proseLines(words.split(/\r?\n/), width - INDENT.length) : inputLines(prompt)),
    ...choices.map((choice, index) => [label(`${index + 1}  `), choice]),
  ];

  return [
    ...(state === 'unknown'
      ? wrapWords(
          `The outcome of this call is unknown (run ${run}). ${reason} ${anotherTryText(prompt)}`,
          width,
          'red',
        )
      : []),
    ...(notRun ? wrapWords(notRun, width, 'red') : []),
    ...wrap(asker, width),
    ...(prompt.forTask ? wrapWords(`for the task "${gistOf(prompt.forTask.title)}"`, width, 'dim') : []),
    ...(title === undefined ? [] : titleLines(title, width)),
    ...approversText(prompt).flatMap((text) => wrapWords(text, width, 'yellow')),
    ...(stuck ? [[], ...wrapWords(stuck.advice, width)] : []),
    ...(exact.length > 0 ? [[]] : []),
    ...indented(exact),
    ...(requestedInput === undefined
      ? []
      : [
          [],
          ...wrapWords(`That is an edit${editor ? ` by ${editor}` : ''}. The request was:`, width, 'dim'),
        ]),
    ...indented(inputLines({ tool, input: requestedInput })),
  ];
}

function titleLines(title: string, width: number): Line[] {
  const [first = '', ...rest] = title.split('\n');
  return [...wrapWords(first, width, 'bold'), ...proseLines(rest, width)];
}

/** Each row is marked, so that none can pass for one of ours. */
function proseLines(lines: string[], width: number): Line[] {
  const margin = label('│ ');
  return lines.flatMap((line) => wrapWords(line, width - margin.text.length)).map((row) => [margin, ...row]);
}

function inputLines(call: Call): Line[] {
  return partsOf(call).flatMap((part) => partLines(part, call));
}

function partLines(part: CallPart, call: Call): Line[] {
  switch (part.type) {
    case 'command':
      return argvOf(call)
        ? part.line
            .split('\n')
            .map((text, index) => [label(index === 0 ? '$ ' : '> '), { text, tone: 'bold' }])
        : valueLines([label('command: ')], part.line);
    case 'diff':
      return diffLines(part.heading, lineDiff(part.before, part.after));
    case 'patch':
      return diffLines(part.heading, part.lines);
    case 'field':
      if (part.name === undefined) return valueLines([], part.value);
      return rowsOfField(part).flatMap((row) => valueLines([label(`${row.label}: `)], row.value));
  }
}

/** Every row begins with a mark of ours, so that a file's text cannot pose as a field or a heading. */
function diffLines(heading: string, lines: DiffLine[]): Line[] {
  return [
    [label('@@ '), { text: heading, tone: 'bold' }],
    ...lines.map(({ change, text }): Line => {
      if (change === 'kept') return [label('│ '), text];
      if (change === 'meta') return [label(`┊ ${text}`)];
      return [change === 'added' ? { text: `+ ${text}`, tone: 'green' } : { text: `- ${text}`, tone: 'red' }];
    }),
  ];
}

/** As JSON, but for text of several lines, such as a script or a file, which is easier to judge as lines. */
function valueLines(lead: Line, value: unknown): Line[] {
  if (typeof value === 'string' && value.includes('\n')) {
    return [lead, ...value.split('\n').map((text) => [label('│ '), text])];
  }
  const lines = JSON.stringify(value, undefined, 2).split('\n');
  return lines.map((text, index) => (index === 0 ? [...lead, text] : [text]));
}
