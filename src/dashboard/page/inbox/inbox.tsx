import { useLayoutEffect, useRef } from 'preact/hooks';
import type { InboxRow } from '../../view/inbox-item.js';
import { Empty } from '../parts/empty.js';
import { Icon } from '../parts/icon.js';
import { useKeys } from '../parts/use-keys.js';
import { hrefOf, moveTo } from '../route.js';
import { List } from './list.js';
import { Pane } from './pane.js';

/** On a phone the list and the item take turns, as in inbox.css. */
const sideBySide = matchMedia('(width > 760px)');

const STEPS: Record<string, number | undefined> = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

export function Inbox({ rows, selected }: { rows: InboxRow[]; selected?: string }) {
  const position = rows.findIndex(({ id }) => id === selected);
  /** Where the selected item stood when it was last listed. */
  const place = useRef(0);
  if (position !== -1) place.current = position;
  /** The answer's own receipt may come before the update that removes its row. */
  const answered = useRef<InboxRow | undefined>(undefined);

  const select = (row: InboxRow | undefined) => (row ? moveTo('inbox', row.id) : moveTo('inbox'));
  const onDone = () => {
    answered.current = rows[position];
    const others = rows.filter(({ id }) => id !== selected);
    select(others[place.current] ?? others.at(-1));
  };

  useLayoutEffect(() => {
    const first = rows.find((row) => row !== answered.current);
    if (selected === undefined && first && sideBySide.matches) select(first);
  }, [selected, rows]);

  useKeys(({ key, target }) => {
    const step = STEPS[key];
    const isScrolling = key.startsWith('Arrow') && target instanceof Element && target.closest('.reading');
    if (!step || isScrolling) return false;
    const next =
      rows[position === -1 && step > 0 ? place.current : place.current + step] ?? rows.at(step > 0 ? -1 : 0);
    if (next) select(next);
    return true;
  });

  if (rows.length === 0 && selected === undefined) {
    return (
      <Empty icon="done" title="Nobody needs you">
        When an agent raises its hand, it shows up here. Try <code>handraise ask "Ship it?"</code>
      </Empty>
    );
  }
  return (
    <div class={selected === undefined ? 'inbox' : 'inbox has-item'}>
      <div class="list">
        <List rows={rows} selected={selected} />
        <p class="hint">
          <kbd>j</kbd> <kbd>k</kbd> to move · oldest first
        </p>
      </div>
      <div class="pane">
        <a class="back" href={hrefOf('inbox')}>
          <Icon name="back" />
          All items
        </a>
        {selected !== undefined && <Pane key={selected} id={selected} onDone={onDone} />}
      </div>
    </div>
  );
}
