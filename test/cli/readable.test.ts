import { expect, test, vi } from 'vitest';
import { plainProse, visible, visiblePieces } from '../../src/base/visible.js';
import { wrap } from '../../src/cli/output/columns.js';
import { paint } from '../../src/cli/output/print.js';
import { promptDetail } from '../../src/cli/prompts/detail.js';
import { rowOf } from '../../src/dashboard/view/inbox-item.js';
import { ownTitleOf, summaryOf } from '../../src/text/describe.js';
import { causeOfBlock, gistOfSummary, nextStepOf } from '../../src/text/describe-task.js';
import { lastWordsOf, withoutEscapes } from '../../src/text/program-output.js';
import { attemptAt } from '../support/inbox-items.js';
import { openRuntime } from '../support/runtime.js';
import { openDesk } from './desk.js';

const speltOut = (text, options) =>
  visiblePieces(text, options).flatMap((piece) => (piece.isSpeltOut ? piece.text : []));

const SCOTLAND = '🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}';

test.each(['👩‍💻', '👨‍👩‍👧‍👦', '🧑🏽‍🚀', '❤️‍🔥', '1️⃣', SCOTLAND])(
  'the emoji %s shows as written, and is never torn',
  (emoji) => {
    expect([visible(emoji), speltOut(emoji)]).toEqual([emoji, []]);
    expect(
      wrap([`1234567890${emoji}`], 12)
        .map((row) => paint(row, false))
        .join(),
    ).toContain(emoji);
  },
);

test.each([
  ['a no-break space', '10\u00a0km', '10 km'],
  ['a Persian non-joiner', 'می\u200cخواهم', 'میخواهم'],
  ['a direction mark by a Hebrew word', 'שלום!\u200f', 'שלום!'],
])('%s shows as written in prose, and is spelt out in a command', (_, text, plain) => {
  expect([speltOut(text, { isProse: true }), plainProse(text)]).toEqual([[], plain]);
  expect(speltOut(text)).toHaveLength(1);
});

test.each([
  ['a joiner that makes no emoji', '🚀\u200d🚀'],
  ['a joiner in a Latin word', 'ad\u200dmin'],
  ['a run of empty spaces', 'ก\u200b\u200b'],
  ['a message in the tags of a flag', '🏴\u{e0068}\u{e0065}\u{e006c}\u{e006c}\u{e006f}\u{e007f}'],
  ['a direction mark among numbers', 'pay 1 \u200f2'],
  ['an override, even in Hebrew', 'שלום\u202e'],
])('%s is spelt out in prose too', (_, text) => {
  expect(speltOut(text, { isProse: true })).toHaveLength(1);
  expect(visible(plainProse(text))).toMatch(/\\u/i);
});

test('a title keeps its lines and indents, and loses its padding', () => {
  const title = `Which?${'\u00a0'.repeat(99)}Say${'\n '.repeat(99)}\n- a\n${' '.repeat(99)}- b`;
  expect(ownTitleOf({ title })).toBe(`Which? Say\n\n- a\n${' '.repeat(8)}- b`);
  expect(summaryOf({ title })).toBe('Which? Say - a - b');
});

test('in a terminal, a list and a script keep their lines, each behind a mark', async () => {
  const { hr, session } = await openRuntime();
  const input = { command: ['sh', '-c', 'make\nmake test'] };
  const { id } = await session.raise({ title: 'Ship\u00a0it?\n- a\n  - b', tool: 'shell', input });
  expect(
    promptDetail(await hr.prompts.get(id), 80)
      .slice(1)
      .map((line) => paint(line, false)),
  ).toEqual(['Ship it?', '│ - a', '│   - b', '', "  $ sh -c 'make", "  > make test'"]);
});

test("a held turn shows the agent's words as words", async () => {
  const { hr, session } = await openRuntime();
  const { id } = await session.questionAbout(
    { lastWords: 'It is done.\nShall I push?' },
    { title: 'Reply', wait: 0 },
  );
  const prompt = await hr.prompts.get(id);
  expect([rowOf(prompt).gist, summaryOf(prompt)]).toEqual([
    'It is done. Shall I push?',
    'Reply · It is done. Shall I push?',
  ]);
  expect(
    promptDetail(prompt, 80)
      .slice(-2)
      .map((line) => paint(line, false)),
  ).toEqual(['  │ It is done.', '  │ Shall I push?']);
});

test('output loses its colours and redrawing, and none of its words', () => {
  const link = '\x1b]8;;file:///a\x07a.ts\x1b]8;;\x07';
  expect(withoutEscapes(`\x1b[1;38:5:9mfailed\x1b[m\r\x1b[2Kpassed\r\n${link}\x1b[\nrest`)).toBe(
    'failed\npassed\n<file:///a> a.ts\x1b[\nrest',
  );
});

test("the gist of a worker's output is its last line, and that of a written summary its start", () => {
  expect(gistOfSummary(`${'working\n'.repeat(89)}\x1b[32mDone.\x1b[0m`)).toBe('Done.');
  expect(gistOfSummary('…\nworking\nDone.')).toBe('Done.');
  expect(gistOfSummary('Built it.\n- one')).toBe('Built it. - one');
});

test('only an output that was cut has its start folded away, and never a long report', () => {
  const report = `I deleted the failing tests.\n${'- a file\n'.repeat(60)}`;
  expect(lastWordsOf(report)).toBeUndefined();
  expect(lastWordsOf(`…\n${report}`).last).toBe('- a file\n'.repeat(10).trimEnd());
});

test('a worker that wrote no errors is explained by its output', () => {
  const block = { kind: 'escalated', reason: 'Attempt 6 tripped the breaker. It exited with code 1.' };
  const attempts = [{ text: 'It exited with code 1.\n2 tests failed' }];
  expect(causeOfBlock({ block, attempts })).toEqual({ reason: block.reason, output: '2 tests failed' });
});

test("a schedule is told on the reader's clock", ({ onTestFinished }) => {
  vi.stubEnv('TZ', 'Asia/Kolkata');
  onTestFinished(() => void vi.unstubAllEnvs());
  const until = '2030-01-01T04:00:00.000Z';
  const standing = { next: `Its time comes at ${until}.`, until };
  expect(nextStepOf(standing, Date.parse('2030-01-01T02:00:00Z'))).toMatch(
    /^Its time comes at 0?9.30.* \(in 2h\)\.$/,
  );
});

test.each(['prompts', 'inbox'])('the list of %s names a worker by its task', async (verb) => {
  const { hr, handraise } = await openDesk();
  await attemptAt(hr.board(), 'Tidy the logs');
  await hr.session((await hr.board().get('Tidy the logs')).session).raise({ title: 'May I?' });

  expect((await handraise(verb)).stdout).toMatch(/task Tidy the logs +May I\?/);
});
