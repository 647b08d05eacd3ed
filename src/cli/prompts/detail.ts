import type { Prompt } from '../../index.js';
import { argvOf, isRecord, ownTitleOf, type Call } from '../../text/describe.js';
import { shellLine } from '../../text/shell-line.js';
import { wrap, wrapWords } from '../output/columns.js';
import type { Line } from '../output/print.js';

const INDENT = '  ';

const label = (text: string) => ({ text, tone: 'dim' }) as const;

/** Everything that a human decides on, with nothing left out, in rows of at most `width` columns. */
export function promptDetail(prompt: Prompt, width: number): Line[] {
  const { session, tool, requestedInput, choices = [], state, run, reason = '' } = prompt;
  const title = ownTitleOf(prompt);
  const indented = (lines: Line[]) => lines.flatMap((line) => wrap([INDENT, ...line], width, INDENT.length));
  const asker: Line = [
    { text: session, tone: 'cyan' },
    label(state === 'pending' ? ' asks' : ' asked'),
    ...(tool === undefined ? [] : [label(' to use '), { text: tool, tone: 'cyan' } as const]),
  ];
  const exact = [...inputLines(prompt), ...choices.map((choice, index) => [label(`${index + 1}  `), choice])];

  return [
    ...(state === 'unknown'
      ? wrapWords(`The outcome of this call is unknown (run ${run}). ${reason}`, width, 'red')
      : []),
    ...wrap(asker, width),
    ...(title === undefined ? [] : wrapWords(title, width, 'bold')),
    ...(exact.length > 0 ? [[]] : []),
    ...indented(exact),
    ...(requestedInput === undefined
      ? []
      : [[], ...wrapWords('That is an edit. The request was:', width, 'dim')]),
    ...indented(inputLines({ tool, input: requestedInput })),
  ];
}

function inputLines(call: Call): Line[] {
  const { input } = call;
  if (input === undefined) return [];
  if (!isRecord(input) || Object.keys(input).length === 0) return valueLines([], input);

  const argv = argvOf(call);
  const fields = Object.entries(input).filter(([name]) => !(argv && name === 'command'));
  return [
    ...(argv ? [[label('$ '), { text: shellLine(argv), tone: 'bold' } as const]] : []),
    // A name is quoted unless it is plain, or it could pose as another field, or as the command.
    ...fields.flatMap(([name, value]) =>
      valueLines([label(`${/^[\w-]+$/.test(name) ? name : JSON.stringify(name)}: `)], value),
    ),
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
