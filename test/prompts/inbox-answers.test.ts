import { describe, expect, test } from 'vitest';
import { bindingsOf } from '../../src/cli/inbox/bindings.js';
import { cursorOn, entryOf } from '../../src/cli/inbox/state.js';
import { choicesOf } from '../../src/dashboard/page/inbox/choices.js';
import { rowOf } from '../../src/dashboard/view/inbox-item.js';

const prompt = { id: 'p', kind: 'guard', session: 'agent', title: 'Pay?', tool: 'pay', state: 'pending' };

describe.for([
  {
    name: 'terminal',
    offers: (item) => bindingsOf(cursorOn(item)).map(({ key, answer }) => ({ key, sends: answer })),
    identify: entryOf,
  },
  {
    name: 'page',
    offers: (item) => choicesOf({ item }).map(({ key, act }) => ({ key, sends: act?.body })),
    identify: (item) => rowOf(item).question,
  },
])('the inbox of the $name', ({ offers, identify }) => {
  test('offers to remember only what can be remembered', () => {
    const keysFor = (item) => offers(item).map(({ key }) => key);
    expect(keysFor(prompt)).toEqual(['y', 'm', 'n', 'N']);
    expect(keysFor({ ...prompt, rememberable: false })).toEqual(['y', 'n', 'N']);
  });

  test('settles the run that it showed, and takes a later run for another question', () => {
    const [first, second] = [1, 2].map((run) => ({ ...prompt, state: 'unknown', keyed: true, run }));
    expect(offers(second).map(({ sends }) => sends)).toMatchObject([
      { as: 'done', run: 2 },
      { as: 'retry', run: 2 },
    ]);
    expect(identify(second)).not.toBe(identify(first));
  });

  test('offers no other try to a call with no key, since no asker could come back for it', () => {
    const unknown = { ...prompt, state: 'unknown', keyed: false, run: 1 };
    expect(offers(unknown).map(({ sends }) => sends.as)).toEqual(['done']);
  });
});
