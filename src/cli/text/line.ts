import { visible } from '../../internal.js';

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
