import fc from 'fast-check';
import { ALONE_MS, PAUSE_MS } from '../../src/text/keystrokes.js';

/** Among them, a word begins with each key of either inbox, and some are spelt with nothing else. */
const WORDS =
  `yes Yes no Nope make main my me edit each reply release done dd try the use Use check can just jury
keep k b both go Good quit a I always Sure SAP man 1 2 12 3rd it, that's naïve please? (ok) -rf 日本語`.split(
    /\s+/,
  );

const word = fc.constantFrom(...WORDS);

/** As a person types: without a break in the first word or two, and then with pauses for thought. */
const sentence = fc
  .record({
    text: fc.array(word, { minLength: 2, maxLength: 5 }).map((words) => words.join(' ')),
    gaps: fc.infiniteStream(fc.integer({ min: 20, max: ALONE_MS - 1 })),
    pause: fc.integer({ min: 0, max: PAUSE_MS - ALONE_MS }),
  })
  .map(({ text, gaps, pause }) => ({
    text,
    keys: Array.from(text, (key, index) => ({
      key,
      thenMs: gaps.next().value + (index === text.lastIndexOf(' ') && index > 8 ? pause : 0),
    })),
  }));

export const sentences = (seed, count) => fc.sample(sentence, { seed, numRuns: count });
