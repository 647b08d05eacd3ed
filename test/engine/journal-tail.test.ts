import { expect, test, vi } from 'vitest';
import { JournalTail } from '../../src/runtime/engine/journal-tail.js';
import { deferred } from '../support/runtime.js';

const journalOf = (...ids) => ids.map((id, index) => ({ seq: index + 1, kind: 'job', id, event: 'start' }));

test('a restored journal that grows back between two reads is not taken for a pruned one', async () => {
  let journal = journalOf('a', 'b');
  let afterRead = () => {};
  const store = {
    journalHead: async () => journal.length,
    async readJournal(after) {
      const entries = journal.filter(({ seq }) => seq > after);
      afterRead();
      return entries;
    },
  };
  const observer = { next: vi.fn(), error: vi.fn() };
  const tail = new JournalTail(store, 0, observer);
  await vi.waitFor(() => expect(observer.next).toHaveBeenCalledTimes(2));

  journal = [];
  afterRead = () => (journal = journalOf('x', 'y', 'z'));
  tail.catchUp();
  await vi.waitFor(() => {
    tail.catchUp();
    expect(observer.error).toHaveBeenCalledWith(expect.objectContaining({ code: 'store_restored' }));
  });
  expect(observer.next).toHaveBeenCalledTimes(2);
});

test('a restored journal is noticed though it ends as it did, as when the same timers have fired again', async () => {
  let journal = journalOf('a', 'random', 'c', 'd');
  const store = {
    journalHead: async () => journal.length,
    readJournal: async (after) => journal.filter(({ seq }) => seq > after),
  };
  const observer = { next: vi.fn(), error: vi.fn() };
  const tail = new JournalTail(store, 0, observer);
  await vi.waitFor(() => expect(observer.next).toHaveBeenCalledTimes(4));

  journal = journalOf('a', 'other', 'c', 'd');
  tail.catchUp();
  await vi.waitFor(() =>
    expect(observer.error).toHaveBeenCalledWith(expect.objectContaining({ code: 'store_restored' })),
  );
});

test('an old row is not taken for the latest when a large commit is offered during a read', async () => {
  const journal = journalOf('a', 'a', ...Array(200).fill('b'));
  const reading = deferred();
  const store = { journalHead: async () => 1, readJournal: vi.fn(() => reading.promise) };
  const tail = new JournalTail(store, undefined, { next() {}, error() {} });
  await vi.waitFor(() => expect(store.readJournal).toHaveBeenCalled());
  tail.offer(journal.slice(1));
  reading.resolve(journal.slice(0, 1));
  await new Promise((resolve) => setImmediate(resolve));
  expect(tail.isLatest({ kind: 'job', id: 'a', changedSeq: 1 })).toBe(false);
  expect(tail.isLatest({ kind: 'job', id: 'b', changedSeq: 202 })).toBe(true);
});

test('whoever looks at the store once the tail has started hears of any restore after that look', async () => {
  let journal = journalOf('a');
  const store = {
    journalHead: async () => journal.length,
    async readJournal(after) {
      await new Promise((resolve) => setImmediate(resolve));
      return journal.filter(({ seq }) => seq > after);
    },
  };
  const observer = { next: vi.fn(), error: vi.fn() };
  const tail = new JournalTail(store, undefined, observer);
  await tail.started;
  journal = journalOf('other');
  tail.catchUp();
  await vi.waitFor(() =>
    expect(observer.error).toHaveBeenCalledWith(expect.objectContaining({ code: 'store_restored' })),
  );
});
