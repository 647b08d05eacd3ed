import type { ComponentChild } from 'preact';
import { useState } from 'preact/hooks';
import type { Found } from '../../view/past.js';
import { read } from '../api.js';
import { UNANNOUNCED_MS } from '../live/use-live.js';
import { usePages, type Paged } from '../live/use-pages.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';

const WHILE_INDEXING_MS = 1000;

type Coverage = Pick<Found<unknown>, 'searched' | 'fault'>;
type Search<T> = Paged<T> & Coverage;

export function useSearch<T>(path: string, filter: Record<string, string | undefined>): Search<T> {
  const [{ searched, fault }, setCoverage] = useState<Coverage>({});
  const load = async (cursor?: string) => {
    const found = await read<Found<T>>(path, { ...filter, cursor });
    setCoverage(found);
    return found;
  };
  const everyMs = searched === undefined || fault ? UNANNOUNCED_MS : WHILE_INDEXING_MS;
  // It follows no topic, since on a busy store that would be several searches a second.
  return {
    ...usePages(load, { topics: [], inputs: [JSON.stringify(filter)], everyMs }),
    searched,
    fault,
  };
}

interface ResultsProps<T> {
  search: Search<T>;
  /** Such as `tasks`. */
  of: string;
  /** What to say if there are none. */
  none: string;
  /** Gives a list item. */
  children: (item: T) => ComponentChild;
}

export function Results<T>({ search, of, none, children: draw }: ResultsProps<T>) {
  const { items, refusal, fault } = search;
  return (
    <div class="results">
      <p role="status" class={refusal ? 'callout red' : fault ? 'callout amber' : 'faint'}>
        <Text>{refusal ?? standingOf(search, none)}</Text>
      </p>
      {!refusal && items && items.length > 0 && <ol aria-label={`Found ${of}`}>{items.map(draw)}</ol>}
      {!refusal && <More list={search} of={of} />}
    </div>
  );
}

function standingOf({ items, hasMore, searched, fault }: Search<unknown>, none: string): string {
  if (!items) return 'Searching…';
  if (fault) return `Some may be missing, since the search could not bring its index up to date. ${fault}`;
  if (searched !== undefined)
    return `Some may be missing: ${Math.floor(100 * searched)}% of the store has been read for searching so far.`;
  if (items.length === 0) return none;
  return hasMore ? `These are the newest ${items.length}. There are more.` : `${items.length} found.`;
}
