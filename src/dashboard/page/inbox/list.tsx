import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { InboxRow } from '../../view/inbox-item.js';
import { ITEM_BADGES } from '../parts/badge.js';
import { Icon } from '../parts/icon.js';
import { Text } from '../parts/text.js';
import { TimeLeft } from '../parts/time.js';
import { hrefOf } from '../route.js';

/** Rows are of one height, so that only those in sight need drawing. */
const ROW_PX = 80;
const SPARE_ROWS = 6;
/** How long a row that has gone keeps its place when no pointer is over the list, for a finger on its way. */
const LINGER_MS = 1000;

export function List({ rows, selected }: { rows: InboxRow[]; selected?: string }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [isPointedAt, setPointedAt] = useState(false);
  const waiting = new Set(rows.map(({ id }) => id));
  const steady = useSteadyRows(rows, isPointedAt);

  // Whoever presses a key is aiming no click, wherever they have left the pointer.
  useLayoutEffect(() => {
    const release = () => setPointedAt(false);
    addEventListener('keydown', release, { capture: true });
    return () => removeEventListener('keydown', release, { capture: true });
  }, []);

  // The selected row comes into view, and stays there as those above it go, unless the human has scrolled away.
  const top = steady.findIndex(({ id }) => id === selected) * ROW_PX;
  const before = useRef<{ selected?: string; top: number }>({ top });
  useLayoutEffect(() => {
    const list = scroller.current;
    const { selected: wasSelected, top: oldTop } = before.current;
    before.current = { selected, top };
    if (!list || top < 0 || isPointedAt) return;
    const wasInView = oldTop + ROW_PX > scrollTop && oldTop < scrollTop + list.clientHeight;
    if (selected !== wasSelected || wasInView)
      list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_PX - list.clientHeight));
  }, [selected, top]);

  const first = Math.max(0, Math.floor(scrollTop / ROW_PX) - SPARE_ROWS);
  const inSight = steady.slice(first, first + Math.ceil(screen.height / ROW_PX) + 2 * SPARE_ROWS);
  return (
    <div
      class="rows"
      ref={scroller}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onPointerMove={() => setPointedAt(true)}
      onPointerLeave={() => setPointedAt(false)}
    >
      <ol
        aria-label="Inbox"
        style={{ height: `${steady.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}
      >
        {inSight.map((row, index) => (
          <li
            key={row.id}
            aria-posinset={first + index + 1}
            aria-setsize={steady.length}
            style={{ height: `${ROW_PX}px` }}
          >
            <Row row={row} isSelected={row.id === selected} isGone={!waiting.has(row.id)} />
          </li>
        ))}
      </ol>
    </div>
  );
}

/** The rows, with those that have gone left in place for as long as a click may be aimed at their neighbours. */
function useSteadyRows(rows: InboxRow[], isHeld: boolean): InboxRow[] {
  const drawn = useRef(rows);
  const [, setSweeps] = useState(0);
  const latest = useRef(rows);
  latest.current = rows;
  drawn.current = [...new Map([...drawn.current, ...rows].map((row) => [row.id, row])).values()];
  const hasGone = drawn.current.length > rows.length;
  useLayoutEffect(() => {
    if (isHeld || !hasGone) return undefined;
    const timer = setInterval(() => {
      drawn.current = latest.current;
      setSweeps((count) => count + 1);
    }, LINGER_MS);
    return () => clearInterval(timer);
  }, [isHeld, hasGone]);
  return drawn.current;
}

function Row({ row, isSelected, isGone }: { row: InboxRow; isSelected: boolean; isGone: boolean }) {
  const { id, want, source, title, gist, expiresAt, votes } = row;
  return (
    <a class={isGone ? 'row gone' : 'row'} href={hrefOf('inbox', id)} aria-current={isSelected}>
      <span class={`tile ${ITEM_BADGES[want].tone}`} role="img" aria-label={ITEM_BADGES[want].label}>
        <Icon name={want} />
      </span>
      <span class="source">
        <Text>{source}</Text>
      </span>
      <span class="when">
        {!isGone && votes && `${votes} votes · `}
        {!isGone && want === 'notRun' && 'Not run · '}
        {isGone ? 'Gone' : expiresAt ? <TimeLeft until={expiresAt} /> : ITEM_BADGES[want].label}
      </span>
      <span class="title">
        <Text>{title}</Text>
      </span>
      <span class={['approval', 'notRun', 'unknown'].includes(want) ? 'gist code' : 'gist'}>
        <Text>{gist}</Text>
      </span>
    </a>
  );
}
