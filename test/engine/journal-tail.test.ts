import { expect, test, vi } from 'vitest';
import { JournalTail } from '../../src/runtime/engine/journal-tail.js';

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
