import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  isReference,
  joinPages,
  paginate,
  parsePage,
  payloadNameOf,
} from '../../src/runtime/engine/paged-list.js';

const change = fc.record({
  verb: fc.constantFrom('append', 'remove', 'toFront', 'shift'),
  at: fc.nat(),
  count: fc.nat(40),
});

test('whatever is done to a list, what has been written reads back as that list, and holds nothing else', () => {
  fc.assert(
    fc.property(fc.array(change, { maxLength: 40, size: 'max' }), (changes) => {
      const payloads = {};
      let [list, pages, lastId] = [[], [], 0];
      for (const { verb, at, count } of changes) {
        const chosen = list.slice(at % list.length, (at % list.length) + 1);
        const others = list.filter((item) => item !== chosen[0]);
        const added = Array.from({ length: count }, () => ({ id: ++lastId }));
        list = {
          append: [...list, ...added],
          remove: others,
          toFront: [...chosen, ...others],
          shift: list.slice(count),
        }[verb];

        const paged = paginate('queue', list, pages);
        ({ pages } = paged);
        Object.assign(payloads, paged.texts);
        const read = paged.entries
          .filter(isReference)
          .map((one) => parsePage(one, payloads[payloadNameOf(one)]));
        expect(JSON.stringify(joinPages(paged.entries, read))).toBe(JSON.stringify(list));
        expect(Object.values(payloads).filter((text) => text !== '[]')).toHaveLength(pages.length);
        expect(paged.entries.length - pages.length).toBeLessThan(32);
        expect(paginate('queue', list, pages)).toEqual({ ...paged, texts: {} });
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
