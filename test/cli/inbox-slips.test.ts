import { expect, test } from 'vitest';
import { ALONE_MS, ARMING_MS, PAUSE_MS } from '../../src/text/keystrokes.js';
import { ask, ITEMS } from '../support/inbox-items.js';
import { sentences } from '../support/prose.js';
import { history } from '../support/runtime.js';
import { openInbox, paste } from './inbox-screen.js';

const SEED = 20;

async function type({ press, clock }, keys) {
  for (const { key, thenMs } of keys) {
    await press(key);
    await clock.advance(thenMs);
  }
}

test.each(Object.keys(ITEMS))('typed sentences answer no %s, and do not quit', async (kind) => {
  const inbox = await openInbox(undefined, { config: { prompts: { expiresIn: '1d', notRunAfter: 1 } } });
  await ITEMS[kind](inbox.hr, 'Waits');
  await inbox.clock.advance(1);
  await inbox.reads('Waits');
  const before = await history(inbox.hr);

  for (const [index, { text, keys }] of sentences(SEED, 60).entries()) {
    await type(inbox, keys);
    if (index % 2) await inbox.press('\r');
    await inbox.clock.advance(PAUSE_MS + ARMING_MS);
    expect(await history(inbox.hr), `After "${text}"`).toEqual(before);
    expect(inbox.text(), `After "${text}"`).toContain('q quit');
  }
  expect(await Promise.race([inbox.ended, Promise.resolve('open')])).toBe('open');
});

test('a sentence that is typed at a free question is its reply, from its first letter', async () => {
  const inbox = await openInbox();
  for (const [index, { text, keys }] of sentences(SEED, 60).entries()) {
    const id = await ask(inbox.hr, { title: `Question ${index}.` });
    await inbox.reads(`Question ${index}\\.`);
    await type(inbox, keys);
    await inbox.press('\r');
    expect(await inbox.hr.prompts.wait(id)).toMatchObject({ answer: text });
  }
});

test('a key says what it is about to do, Enter hurries it, and any other key calls it off', async () => {
  const { raise, reads, press, text, clock, states } = await openInbox();
  await raise('Deploy');
  await reads('Deploy');

  await press('y');
  expect(text()).toContain('approve…  enter: now');
  await press('\x7f');
  expect(text()).toContain('Called off');
  await clock.advance(PAUSE_MS);
  expect(await states()).toEqual(['pending']);

  await press('y', '\r');
  expect(await states()).toEqual(['approved']);
});

test('"make" grants nothing, even when it is typed with one finger', async () => {
  const inbox = await openInbox();
  await ITEMS.approval(inbox.hr, 'List');
  await inbox.reads('List');

  await type(
    inbox,
    Array.from('make', (key) => ({ key, thenMs: 1500 })),
  );
  await inbox.clock.advance(PAUSE_MS);

  expect([await inbox.states(), await inbox.hr.grants.list()]).toEqual([['pending'], []]);
});

test('to rub a word out is typing too, however long it takes', async () => {
  const inbox = await openInbox();
  await ITEMS.approval(inbox.hr, 'List');
  await inbox.reads('List');

  await type(
    inbox,
    Array.from(`hello${'\x7f'.repeat(5)}y\r`, (key) => ({ key, thenMs: 450 })),
  );
  await inbox.clock.advance(PAUSE_MS);

  expect(await inbox.states()).toEqual(['pending']);
});

test('a key that waits does not pass to the item that takes the place of its own', async () => {
  const { hr, raise, reads, shows, press, clock, states } = await openInbox();
  const id = await ask(hr, { title: 'First' });
  await raise('Second');
  await reads('First');

  await press('n');
  await hr.prompts.reply(id, 'Elsewhere');
  await shows('❯.*Second');
  await clock.advance(2 * PAUSE_MS);

  expect(await states()).toEqual(['answered', 'pending']);
});

test('a busy process reads the rest of a word before it acts on the first letter', async () => {
  const { raise, reads, press, clock, states } = await openInbox();
  await raise('Deploy');
  await reads('Deploy');

  await press('y');
  clock.stall(2 * ALONE_MS);
  await clock.advance(0);
  await press('es');
  await clock.advance(PAUSE_MS);

  expect(await states()).toEqual(['pending']);
});

test.each([paste('main\rplease\r'), 'main\rplease\r'])(
  'pasting %j at a question sends nothing until Enter',
  async (pasted) => {
    const { hr, reads, press, states } = await openInbox();
    const id = await ask(hr, { title: 'Branch?' });
    await reads('Branch');

    await press(pasted);
    await reads('Branch');
    expect(await states()).toEqual(['pending']);

    await press('\r');
    expect(await hr.prompts.wait(id)).toMatchObject({ answer: 'main\nplease' });
  },
);

test('a reason outlasts Esc and a look at another item', async () => {
  const { hr, raise, reads, shows, press, choose } = await openInbox();
  const id = await raise('First');
  await raise('Second');
  await reads('First');

  await choose('N', paste('not on'), '\x1b');
  await shows('q quit');
  await press('j', 'k');
  await reads('First');
  await choose('N', paste(' Fridays'), '\r');

  expect(await hr.prompts.wait(id)).toMatchObject({ state: 'denied', reason: 'not on Fridays' });
});

test('another try is offered only to an asker that can come back, and says that it must', async () => {
  const { hr, reads, press, text } = await openInbox();
  await ITEMS.unknown(hr, 'Keyed');
  await ITEMS.unknown(hr, 'Keyless', null);
  await reads('Keyed');
  expect(text()).toMatch(/must run\sagain[^]*t allow another try/);

  await press('j');
  await reads('Keyless');
  expect(text()).toContain('cannot be tried again');
  expect(text()).not.toContain('allow another try');
});

test('when an item ends along with those before it, the next one takes the cursor', async () => {
  const { hr, raise, shows, press, text } = await openInbox();
  const ids = [];
  for (const title of ['One', 'Two', 'Three', 'Four', 'Five', 'Six']) ids.push(await raise(title));
  await shows('1 of 6');
  await press('j', 'j');

  await Promise.all(ids.slice(0, 3).map((id) => hr.prompts.deny(id)));
  await shows('of 3 waiting');

  expect(text()).toMatch(/❯.*Four/);
});
