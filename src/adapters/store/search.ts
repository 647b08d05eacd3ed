import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JournalRow } from '../../runtime/engine/store.js';
import type {
  JournalRange,
  SearchMatch,
  SearchQuery,
  Sought,
  StoreSearch,
} from '../../runtime/engine/store-search.js';

/** All in which the two stores' searches differ. */
export interface Dialect {
  /** The text names its values as `$1`, `$2` and so on. */
  query: <Row extends object>(text: string, values: (string | number)[]) => Promise<Row[]>;
  /** Goes before the name of a table. */
  prefix: string;
  /** The function that gives the place of one text in another, or 0. */
  positionOf: 'instr' | 'strpos';
  /** For a store whose statements hold up other reads: it scans in slices of at least this many entries. */
  fewestAtOnce?: number;
}

type Place = SearchQuery['before'];

/** How long other reads wait behind one statement of a search. Entries differ a thousandfold in size. */
const SLICE_MS = 8;

const LATEST_FIRST = 'ORDER BY list DESC, at DESC, seq DESC';

export function createSearch({ query, prefix, positionOf, fewestAtOnce }: Dialect): StoreSearch {
  // With the list as part of the range, only the index can serve the order, whatever a planner knows of the table.
  const between = `FROM ${prefix}search_entries WHERE (list, at, seq) < ($1, $2, $3) AND (list, at, seq) >= ($1, $4, $5)`;
  const rangeOf = (list: string, from: Place, to: Place) => [list, from.at, from.seq, to.at, to.seq];

  function matchesBetween(from: Place, to: Place, { list, wanted, limit }: SearchQuery) {
    const values = rangeOf(list, from, to);
    const has = ({ field, text }: Sought) => `${positionOf}(${field}, $${values.push(text)}) > 0`;
    const conditions = wanted.map((some) => `(${some.map(has).join(' OR ') || 'false'})`);
    const itsActors = (column: string) => `(SELECT ${column} FROM ${prefix}actors WHERE created_seq = actor)`;
    return query<SearchMatch>(
      `SELECT seq, at, tags, ${itsActors('kind')} AS kind, ${itsActors('id')} AS id
       ${[between, ...conditions].join(' AND ')} ${LATEST_FIRST} LIMIT $${values.push(limit)}`,
      values,
    );
  }

  return {
    indexed: async () =>
      (await query<JournalRange>(`SELECT after, through FROM ${prefix}search_range`, [])).at(0),

    readJournalBack: (through, limit) =>
      query<JournalRow>(
        `SELECT seq, at, kind, id, session, event, from_state AS "from", to_state AS "to", by, detail
         FROM ${prefix}journal WHERE seq <= $1 ORDER BY seq DESC LIMIT $2`,
        [through, limit],
      ),

    async find(search) {
      const end = { at: search.since, seq: 0 };
      if (fewestAtOnce === undefined) return matchesBetween(search.before, end, search);
      const found: SearchMatch[] = [];
      for (let from = search.before, atOnce = fewestAtOnce; ; await nextTurn()) {
        const start = performance.now();
        const [edge] = await query<Place>(
          `SELECT at, seq ${between} ${LATEST_FIRST} LIMIT 1 OFFSET ${atOnce - 1}`,
          rangeOf(search.list, from, end),
        );
        found.push(
          ...(await matchesBetween(from, edge ?? end, { ...search, limit: search.limit - found.length })),
        );
        if (!edge || found.length === search.limit) return found;
        from = edge;
        const growth = Math.min(2, SLICE_MS / (performance.now() - start));
        atOnce = Math.max(fewestAtOnce, Math.round(atOnce * growth));
      }
    },
  };
}
