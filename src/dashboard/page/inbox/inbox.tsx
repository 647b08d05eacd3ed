import { useLayoutEffect, useRef } from 'preact/hooks';
import type { InboxRow } from '../../view/inbox-item.js';
import { useCommands } from '../parts/commands.js';
import { Empty } from '../parts/empty.js';
import { Icon } from '../parts/icon.js';
import { useKeys } from '../parts/use-keys.js';
import { hrefOf, moveTo, route } from '../route.js';
import { List } from './list.js';
import { Pane } from './pane.js';

/** On a phone the list and the item take turns, as in inbox.css. */
const sideBySide = matchMedia('(width > 760px) and (height > 480px)');

const LETTER_STEPS: Record<string, number | undefined> = { j: 1, k: -1 };
const ARROW_STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

export function Inbox({ rows, selected }: { rows: InboxRow[]; selected?: string }) {
  /** What stood before the selected item when it was last listed. A number would not hold, as those may end too. */
  const earlier = useRef<InboxRow[]>([]);
  const position = rows.findIndex(({ id }) => id === selected);
  if (position !== -1 || selected === undefined) earlier.current = rows.slice(0, Math.max(0, position));
  /** The answer's own receipt may come before the update that removes its row. */
  const answered = useRef<InboxRow | undefined>(undefined);
  /** News, such as another's vote, replaces a row and leaves its question. */
  const isAnswered = ({ id, question }: InboxRow) =>
    id === answered.current?.id && question === answered.current.question;
  if (!rows.some(isAnswered)) answered.current = undefined;

  const neighbours = () => {
    const ids = new Set(earlier.current.map(({ id }) => id));
    return {
      previous: rows.findLast(({ id }) => ids.has(id) && id !== selected),
      next: rows.find(({ id }) => !ids.has(id) && id !== selected),
    };
  };
  const select = (row: InboxRow | undefined) => (row ? moveTo('inbox', row.id) : moveTo('inbox'));
  const onDone = (row: InboxRow | undefined) => {
    answered.current = row;
    const { previous, next } = neighbours();
    select(next ?? previous);
  };
  /** By the address, since a key that comes twice moves twice before anything is drawn. */
  const move = (step: number) => {
    const from = rows.findIndex(({ id }) => id === route.get()[1]);
    const { previous, next } = neighbours();
    const row = from !== -1 ? rows[from + step] : step > 0 ? (next ?? previous) : (previous ?? next);
    if (row) select(row);
  };

  useLayoutEffect(() => {
    const first = rows.find((row) => !isAnswered(row));
    if (selected === undefined && first && sideBySide.matches) select(first);
  }, [selected, rows]);

  useCommands({
    commandOf(key) {
      const step = LETTER_STEPS[key];
      return step ? { role: 'looks', run: () => move(step) } : undefined;
    },
  });
  useKeys(({ key, target }) => {
    const step = ARROW_STEPS[key];
    if (!step || (target instanceof Element && target.closest('.reading'))) return false;
    move(step);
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
        {selected === undefined && <h1>Inbox</h1>}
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
        {selected !== undefined && (
          <Pane key={selected} id={selected} listed={rows[position]} onDone={onDone} />
        )}
      </div>
    </div>
  );
}
