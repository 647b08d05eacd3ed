import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson } from '../../src/base/exact-json.js';
import { editOf, fieldsOf, problemOf } from '../../src/dashboard/page/inbox/edit.js';

const problemIn = (text) => problemOf({ name: 'sum', text, isJson: true })?.text;

test.each([
  ['1e999', 'The number 1e999 is too large'],
  ['[-1E+400]', 'The number -1E+400 is too large'],
  ['1e-999', 'would become 0.'],
  ['9007199254740993', 'would become 9007199254740992'],
  ['18446744073709551616', 'would become 18446744073709552000'],
  ['{"to": "a", "all": {"to": 1}, "to" : "b"}', 'The key "to" is there twice'],
  ['[{"a": 1, "\\u0061": 2}]', 'The key "\\u0061" is there twice'],
])('%s would reach the asker as something else, and is refused', (text, cause) => {
  expect(problemIn(text)).toContain(cause);
});

test.each([
  '1.50',
  '-0',
  '1e21',
  '100000000000000000000',
  '0e-999',
  '0.30000000000000004',
  // As C's %.17g, older Java, Python's Decimal and `date +%s.%N` write them.
  '0.10000000000000001',
  '2.9802322387695312e-08',
  '0.50000381469726562',
  '2.82879384806159008E17',
  '0.3333333333333333333333333333',
  '1798696115.123456789',
  '{"type": "cat", "of": {"type": 1}, "type": "cat"}',
  '"1e999"',
  '[{"a": 1}, {"a": {"a": "\\\\"}, "b": "\\"a\\": {"}]',
])('%s is taken', (text) => {
  expect(parseExactJson(text)).toEqual(JSON.parse(text));
});

test.each([
  ['five', 'a word is not in double quotes'],
  ['', 'a value is missing, or a comma is left over'],
  ['[1, 2', 'a closing ] is missing'],
  ['{\n  "a": 1\n  "b": 2\n}', 'on line 3, a comma is missing'],
  ['"C:\\dir"', 'a backslash must be written twice'],
])('what is wrong with %j is said in plain words', (text, cause) => {
  expect(problemIn(text)).toBe(`sum is not valid JSON: ${cause}.`);
});

test('any input whose fields are left alone comes back as it was', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), (input) => {
    expect(JSON.stringify(editOf(input, fieldsOf(input)))).toBe(JSON.stringify(input));
  });
  fc.assert(property, { seed: 20, numRuns: 500 });
});
