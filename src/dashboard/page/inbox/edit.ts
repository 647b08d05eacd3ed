import { printParseErrorCode, visit } from 'jsonc-parser';
import { parseExactJson } from '../../../base/exact-json.js';
import { visibleJson, visibleText } from '../../../base/visible.js';
import { isRecord } from '../../../text/describe.js';

/** One part of an input, as it is edited. */
export interface Field {
  name: string;
  text: string;
  isJson: boolean;
}

/** Why a field cannot be sent, and where in its text. */
export interface Problem {
  text: string;
  offset?: number;
}

const SYNTAX_PROBLEMS: Record<string, string | undefined> = {
  InvalidSymbol: 'a word is not in double quotes',
  InvalidNumberFormat: 'a number is malformed',
  UnexpectedEndOfNumber: 'a number is unfinished',
  PropertyNameExpected: 'a name in double quotes is missing, or a comma is left over',
  ValueExpected: 'a value is missing, or a comma is left over',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more after the value has ended',
  InvalidCommentToken: 'there is a comment',
  UnexpectedEndOfString: 'a closing quote is missing',
  InvalidUnicode: 'a \\u is not followed by four hex digits',
  InvalidEscapeCharacter: 'a backslash must be written twice',
  InvalidCharacter: 'a tab in quotes must be written \\t',
};

const hasFields = (input: unknown): input is Record<string, unknown> =>
  isRecord(input) && Object.keys(input).length > 0;

export function fieldsOf(input: unknown): Field[] {
  return Object.entries(hasFields(input) ? input : { input }).map(([name, value]) => fieldOf(name, value));
}

/** Text is edited as it is, unless a field would hide or change some of its characters. */
function fieldOf(name: string, value: unknown): Field {
  if (typeof value === 'string' && visibleText(value) === value) return { name, text: value, isJson: false };
  const isFlat = Array.isArray(value) && value.every((each) => typeof each !== 'object');
  return { name, text: visibleJson(JSON.stringify(value, undefined, isFlat ? undefined : 2)), isJson: true };
}

/** The edit of `input` that the fields make. None of them may have a problem. */
export function editOf(input: unknown, fields: Field[]): unknown {
  const values = fields.map(
    ({ name, text, isJson }) => [name, isJson ? parseExactJson(text) : text] as const,
  );
  return hasFields(input) ? Object.fromEntries(values) : values[0]?.[1];
}

export function problemOf({ name, text, isJson }: Field): Problem | undefined {
  try {
    if (isJson) parseExactJson(text);
    return undefined;
  } catch (error) {
    if (error instanceof RangeError) return { text: `${name} cannot be sent. ${error.message}` };
    return syntaxProblemOf(name, text);
  }
}

/** Each browser has words of its own for a syntax error, and most are a parser's. */
function syntaxProblemOf(name: string, json: string): Problem {
  const problems: Problem[] = [];
  const onError = (code: number, offset: number, _length: number, line: number) => {
    const place = json.includes('\n') ? `on line ${line + 1}, ` : '';
    const cause = SYNTAX_PROBLEMS[printParseErrorCode(code)] ?? 'something is out of place';
    problems.push({ text: `${name} is not valid JSON: ${place}${cause}.`, offset });
  };
  visit(json, { onError }, { disallowComments: true });
  return problems[0] ?? { text: `${name} is not valid JSON.` };
}
