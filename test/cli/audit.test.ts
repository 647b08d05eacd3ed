import { expect, test } from 'vitest';
import { csvRow } from '../../src/cli/audit/csv.js';
import { openDesk } from './desk.js';

const cellsOf = (row) =>
  Array.from(row.matchAll(/"((?:[^"]|"")*)"/g), ([, cell]) => cell.replaceAll('""', '"'));

test('two people approve a command from the command line, and the audit tells it in each form', async () => {
  const { hr, start, handraise } = await openDesk();
  for (const name of ['fay', 'gus', 'sam']) await hr.people.add(name, { groups: 'finance' });
  const run = start('run', '--group', 'finance', '--count', '2', '--requester', 'sam', '--', 'echo', 'paid');
  const id = await run.promptId();

  expect(await handraise('approve', id, '--by', 'sam')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('sam asked for this'),
  });
  expect(await handraise('approve', id, '--by', 'FAY', '--reason', '=1+1\n\x1b[2J')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('It still needs 1 more from finance.'),
  });
  const waitingOn = async (name) => JSON.parse((await handraise('inbox', '--for', name, '--json')).stdout);
  expect(await Promise.all(['fay', 'Gus'].map(waitingOn))).toMatchObject([[], [{ id }]]);
  expect(await handraise('inbox', '--for', 'guss')).toMatchObject({ code: 1 });
  await handraise('approve', id, '--by', 'gus');
  expect(await run.ended).toMatchObject({ code: 0, stdout: 'paid\n' });

  const { stdout: story } = await handraise('audit', id.slice(0, 5));
  expect(
    story
      .split('\n')
      .slice(3, -1)
      .map((line) => line.slice(21)),
  ).toEqual([
    expect.stringMatching(/^sam {2}asked "echo paid" with .*, needs 2 from finance$/),
    expect.stringMatching(/^sam {2}tried to approve \(forbidden\), via cli: sam asked/),
    String.raw`fay  voted to approve, as finance, via cli: =1+1\n\x1b[2J`,
    'gus  approved, as finance, via cli',
    '-    started',
    expect.stringMatching(/^- {4}succeeded/),
  ]);

  const json = await handraise('audit', '--json', '--since', '1h', '--type', 'approve');
  expect(JSON.parse(json.stdout)).toMatchObject([{ by: 'fay', reason: '=1+1\n\x1b[2J' }, { by: 'gus' }]);
  expect(JSON.parse((await handraise('audit', '--json', '--by', 'nobody')).stdout)).toEqual([]);

  const { stdout: csv } = await handraise('audit', '--csv', '--by', 'fay');
  const [header, row, end] = csv.split('\r\n');
  expect([csv[0], end]).toEqual(['\ufeff', '']);
  expect(Object.fromEntries(cellsOf(header).map((name, index) => [name, cellsOf(row)[index]]))).toMatchObject(
    {
      id,
      type: 'approve',
      groups: 'finance',
      counted: 'yes',
      reason: String.raw`'=1+1\n\x1b[2J`,
      state: 'succeeded',
    },
  );
  expect(await handraise('audit', '--csv', '--since', 'March')).toMatchObject({ code: 2, stdout: '' });
});

test('an asker hears that a group has nobody who could answer from here', async () => {
  const { handraise } = await openDesk();
  const { stderr } = await handraise('ask', 'Pay?', '--group', 'finance', '--wait', '0s');
  expect(stderr).toMatch(/has no people.*people add .*NAME --group finance/s);
});

test.for([
  ['=HYPERLINK("x")', `'=HYPERLINK("x")`],
  ['+1 555', `'+1 555`],
  ['-rf', `'-rf`],
  ['@SUM(A1)', `'@SUM(A1)`],
  ['＝1+1', `'＝1+1`],
  ['  =1+1', `'  =1+1`],
  ['\t=1+1', String.raw`\t=1+1`],
  ['a\r\n=1+1', String.raw`a\r\n=1+1`],
  ['a;=1+1;"=2', `a;'=1+1;'"=2`],
  ['007', `'007`],
  ['12e345', `'12e345`],
  ['3/4', `'3/4`],
  ['TRUE', `'TRUE`],
  ['Zoë, "the boss"; rm x', 'Zoë, "the boss"; rm x'],
])('a spreadsheet gets the title %j as text', ([title, cell]) => {
  expect(cellsOf(csvRow({ title }))[4]).toBe(cell);
});

test('a cell is cut where a spreadsheet would spill it into the next row', () => {
  const longest = Math.max(...cellsOf(csvRow({ input: 'x'.repeat(40_000) })).map(({ length }) => length));
  expect(longest).toBeLessThanOrEqual(32_767);
  expect(longest).toBeGreaterThan(30_000);
});
