import { TransactionLost } from '../../src/runtime/engine/store.js';

export const actor = (createdSeq, fields = {}) => ({
  kind: 'prompt',
  id: `actor-${createdSeq}`,
  createdSeq,
  changedSeq: createdSeq,
  version: 1,
  snapshot: '{"value":"pending"}',
  timers: '[]',
  dueAt: null,
  state: 'pending',
  session: null,
  key: null,
  group: null,
  rank: null,
  lane: null,
  ...fields,
});

export const entry = (seq, fields = {}) => ({
  seq,
  at: Date.UTC(2030, 0, 1) + seq,
  kind: 'prompt',
  id: 'actor-1',
  session: null,
  event: 'approve',
  from: 'pending',
  to: 'approved',
  by: null,
  detail: '{}',
  ...fields,
});

export const payload = (name, text, fields = {}) => ({
  kind: 'prompt',
  id: 'actor-1',
  name,
  text,
  ...fields,
});

export const changes = (some) => ({ actors: [], payloads: [], journal: [], ...some });

/** Begins again as the engine does, since a server's store gives up a large write that proves slow. */
export async function commit(store, some, tries = 3) {
  const transaction = await store.begin();
  await transaction.commit(changes(some)).catch((error) => {
    if (!(error instanceof TransactionLost) || tries === 1) throw error;
    return commit(store, some, tries - 1);
  });
}

/** Reads the head and writes the next entry, so two writers at once would collide. */
export async function append(store, fields = {}) {
  const transaction = await store.begin();
  const seq = (await transaction.journalHead()) + 1;
  await transaction.commit(changes({ journal: [entry(seq, fields)] }));
  return seq;
}
