import { closedError, HandraiseError } from '../../src/base/error.js';
import { UNRANKED } from '../../src/runtime/engine/store.js';

const byAge = (a, b) => a.createdSeq - b.createdSeq;

/** The reads that a transaction makes of actors. `rows` gives them all, oldest first. */
export function actorReads(rows) {
  const matching = ({
    kind,
    states,
    session,
    group,
    keys,
    idPrefix = '',
    createdAfter = -1,
    createdBefore = Infinity,
  }) =>
    rows().filter(
      (row) =>
        row.kind === (kind ?? row.kind) &&
        (!states || states.includes(row.state)) &&
        (!keys || keys.includes(row.key)) &&
        (session === undefined || row.session === session) &&
        (group === undefined || row.group === group) &&
        row.id.startsWith(idPrefix) &&
        row.createdSeq > createdAfter &&
        row.createdSeq < createdBefore,
    );
  return {
    getActor: (kind, id) => rows().find((row) => row.id === id && row.kind === kind),
    findActors: (query) =>
      (query.newestFirst ? matching(query).reverse() : matching(query)).slice(0, query.limit),
    countActors: (filter) => matching(filter).length,
    firstInLine: (line, limit) =>
      matching(line)
        .filter(({ rank, lane }) => rank !== null && lane === (line.lane ?? lane))
        .sort((a, b) => b.rank - a.rank)
        .slice(0, limit),
    soonestTimers: (limit, exceptKinds = []) =>
      rows()
        .filter(({ kind, dueAt }) => dueAt !== null && !exceptKinds.includes(kind))
        .sort((a, b) => a.dueAt - b.dueAt)
        .slice(0, limit)
        .map(({ kind, id, dueAt }) => ({ kind, id, dueAt })),
  };
}

/** A store for one connection, and for few rows: it opens in no time, and scans for every query. */
export function memoryStore() {
  const kinds = new Map();
  const payloads = new Map();
  const audiences = new Map();
  const journal = [];
  let actors = [];
  let isClosed = false;

  const ofKind = (kind) => kinds.get(kind) ?? kinds.set(kind, new Map()).get(kind);
  const head = () => journal.at(-1)?.seq ?? 0;
  const payloadKey = (kind, id, name) => JSON.stringify([kind, id, name]);

  const ofActors = actorReads(() => actors);
  const matching = (filter) => ofActors.findActors({ limit: Infinity, ...filter });

  const reads = {
    ...ofActors,
    getActor: (kind, id) => ofKind(kind).get(id),
    sortActors({ by, after, limit, ...filter }) {
      const placeOf = (row) => ({ value: row[by] ?? UNRANKED, createdSeq: row.createdSeq });
      const compare = (a, b) => b.value - a.value || byAge(a, b);
      return matching(filter)
        .filter((row) => !after || compare(placeOf(row), after) > 0)
        .sort((a, b) => compare(placeOf(a), placeOf(b)))
        .slice(0, limit);
    },
    countStates: () =>
      [...kinds.keys()].flatMap((kind) =>
        reads
          .statesOf(kind)
          .map((state) => ({ kind, state, actors: matching({ kind, states: [state] }).length })),
      ),
    statesOf: (kind) => [...new Set(matching({ kind }).map(({ state }) => state))],
    groupsOf: (kind) => [...new Set(matching({ kind }).flatMap(({ group }) => group ?? []))],
    findByAudience: (names, { createdAfter, limit }) =>
      matching({ createdAfter })
        .filter(({ createdSeq, lane, rank }) =>
          [...(audiences.get(createdSeq) ?? []), rank === null && lane].some((name) => names.includes(name)),
        )
        .slice(0, limit),
    getPayload: (kind, id, name) => payloads.get(payloadKey(kind, id, name)),
    readJournal: (after, limit) => journal.filter(({ seq }) => seq > after).slice(0, limit),
    readHistory: ({ kind, id }, { after, through }) =>
      journal.filter(
        (entry) => entry.kind === kind && entry.id === id && entry.seq > after && entry.seq <= through,
      ),
    journalHead: head,
  };

  function write(changes) {
    const added = changes.actors.filter(({ kind, id }) => !ofKind(kind).has(id));
    const seqs = [...actors, ...added].map(({ createdSeq }) => createdSeq);
    if (new Set(seqs).size < seqs.length || changes.journal.some(({ seq }) => seq <= head()))
      throw new HandraiseError('store_failed', 'A number is used twice.');
    for (const { audience, ...row } of changes.actors) {
      const { createdSeq } = ofKind(row.kind).get(row.id) ?? row;
      ofKind(row.kind).set(row.id, { ...row, createdSeq });
      if (audience) audiences.set(createdSeq, audience);
    }
    actors = [...kinds.values()].flatMap((rows) => [...rows.values()]).sort(byAge);
    for (const { kind, id, name, text } of changes.payloads) payloads.set(payloadKey(kind, id, name), text);
    journal.push(...changes.journal);
  }

  const whileOpen =
    (work) =>
    async (...args) => {
      if (isClosed) throw closedError();
      return work(...args);
    };
  const reader = Object.fromEntries(Object.entries(reads).map(([name, read]) => [name, whileOpen(read)]));

  function begin() {
    let hasEnded = false;
    function commit(changes) {
      if (hasEnded) throw new HandraiseError('store_failed', 'The transaction has ended.');
      hasEnded = true;
      write(changes);
    }
    return { commit: whileOpen(commit), rollback: async () => void (hasEnded = true), ...reader };
  }

  return {
    ...reader,
    id: 'memory',
    begin: whileOpen(begin),
    listen: () => () => {},
    close: async () => void (isClosed = true),
  };
}
