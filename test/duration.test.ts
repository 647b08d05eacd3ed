import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { durationMs, storedDurationMs } from '../src/base/duration.js';
import { formatDuration } from '../src/base/format-time.js';

const refusal = (code, message) =>
  expect.objectContaining({ code, message: expect.stringContaining(message) });

describe('durationMs', () => {
  test.each([
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['1h 30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['.5s', 500],
    ['7d', 604_800_000],
    ['2w', 1_209_600_000],
    ['250ms', 250],
    [' 5 minutes ', 300_000],
    ['2hrs 1sec', 7_201_000],
    ['0s', 0],
    [0, 0],
    [12.5, 12.5],
  ])('reads %j as %d ms', (value, ms) => {
    expect(durationMs(value, 'wait')).toBe(ms);
  });

  test.each(
    [
      '',
      ' ',
      's',
      '5 bananas',
      '5m bananas',
      'in 5m',
      '1h30',
      '-5s',
      '+5s',
      '5m-1s',
      '1,5h',
      '1 000s',
      '1.2.3s',
      '1:30',
      '1e3s',
      '1M',
      '1y',
      '5mo',
      '5mss',
      'PT5M',
      `${'9'.repeat(400)}s`,
      -1,
      NaN,
      Infinity,
      null,
      undefined,
      true,
      {},
      ['5s'],
      5n,
    ].map((value) => [value]),
  )('refuses %o', (value) => {
    expect(() => durationMs(value, 'wait')).toThrow(refusal('invalid_argument', 'wait is '));
  });

  test('refuses a bare number given as text, and offers the units', () => {
    expect(() => durationMs('30', '--wait')).toThrow(
      "--wait is '30', which is ambiguous without a unit. Write 30s for seconds or 30m for minutes.",
    );
  });
});

describe('storedDurationMs', () => {
  test('gives whole milliseconds, and never rounds down to none', () => {
    expect([1.4, 1.6, 0.1, '1.1s'].map((value) => storedDurationMs(value, 'lease'))).toEqual([1, 2, 1, 1100]);
  });

  test.each([0, '0s'])('refuses %j', (value) => {
    expect(() => storedDurationMs(value, 'lease')).toThrow(refusal('invalid_argument', 'above 0'));
  });

  test('takes 365 days and no more', () => {
    expect(storedDurationMs('365d', 'lease')).toBe(31_536_000_000);
    expect(() => storedDurationMs('365d1ms', 'lease')).toThrow(refusal('limit_exceeded', 'at most 365d'));
  });
});

describe('formatDuration', () => {
  test.each([
    [-5, '0s'],
    [0, '0s'],
    [250, '250ms'],
    [59_999, '59s'],
    [299_999, '4m59s'],
    [7_200_000, '2h'],
    [7_205_000, '2h'],
    [5_400_000, '1h30m'],
    [604_800_000, '7d'],
    [90_061_000, '1d1h'],
  ])('shows %d ms as %s', (ms, text) => {
    expect(formatDuration(ms)).toBe(text);
  });

  test('shows text that reads back, and never more time than there is', () => {
    const readsBack = fc.property(fc.integer({ min: 0, max: 4e10 }), (ms) => {
      const shown = durationMs(formatDuration(ms), 'shown');
      return shown <= ms && shown >= ms / 2;
    });
    expect(fc.check(readsBack, { seed: 1, numRuns: 1000 }).counterexample).toBeNull();
  });
});
