import { useMemo, useState } from 'preact/hooks';
import type { Page } from '../../view/page.js';
import { useLive, type LiveOptions } from './use-live.js';

export interface Paged<T> {
  /** Absent until the first page has come. */
  items?: T[];
  refusal?: string;
  hasMore: boolean;
  showMore: () => void;
}

/**
 * A list that the server sends a page at a time. After a change to its topics every open page is read again,
 * each from where the one before now ends, so that no item falls between two. Other inputs go back to one page.
 */
export function usePages<T>(
  load: (cursor?: string) => Promise<Page<T>>,
  { inputs = [], ...options }: LiveOptions,
): Paged<T> {
  const list = useMemo(() => Symbol(), inputs);
  const [opened, setOpened] = useState({ list, pages: 1 });
  const pages = opened.list === list ? opened.pages : 1;
  const { value, refusal } = useLive(
    async () => {
      let { items, next } = await load();
      let read = 1;
      for (; read < pages && next !== undefined; read++) {
        const page = await load(next);
        [items, next] = [[...items, ...page.items], page.next];
      }
      return { items, read, hasMore: next !== undefined };
    },
    { ...options, inputs: [list, pages] },
  );
  return {
    items: value?.items,
    refusal,
    hasMore: value?.hasMore ?? false,
    showMore: () => setOpened({ list, pages: (value?.read ?? 0) + 1 }),
  };
}
