import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { PastRow } from '../../view/past.js';
import { useValue } from '../live/store.js';
import { Badge } from '../parts/badge.js';
import { Icon } from '../parts/icon.js';
import { Text } from '../parts/text.js';
import { LocalTime } from '../parts/time.js';
import { isInField, useKeys } from '../parts/use-keys.js';
import { hrefOf, query, withQuery } from '../route.js';
import { AddressField } from './address-field.js';
import { EndedItem } from './ended-item.js';
import { Results, useSearch } from './results.js';

const DAY = /^\d{4}-\d\d-\d\d$/;

/** Past decisions, and beside them the one that is `selected`. */
export function History({ selected }: { selected?: string }) {
  const parameters = useValue(query);
  const { q, since, until, by, tool, session } = parameters;
  const filter = {
    words: q,
    since: since && momentOf(since, 0),
    until: until && momentOf(until, 1),
    by: by?.trim() || undefined,
    tool: tool?.trim() || undefined,
    session: session?.trim() || undefined,
  };
  const search = useSearch<PastRow>('view/past', filter);
  const isFiltered = Object.values(filter).some(Boolean);
  const listHref = withQuery(hrefOf('history'), parameters);
  useKeys((event) => {
    const closes = event.key === 'Escape' && selected !== undefined && !isInField(event);
    if (closes) location.hash = listHref;
    return closes;
  });
  useFocusBack(selected);
  return (
    <div class={selected === undefined ? 'past' : 'past has-past-item'}>
      <div class="past-list">
        <div class="sheet narrow">
          {selected === undefined ? <h1>History</h1> : <h2>History</h2>}
          <Filters rows={search.items ?? []} isFiltered={isFiltered} />
          <Results
            search={search}
            of="decisions"
            none={isFiltered ? 'Nothing matches.' : 'Nothing has been decided yet.'}
          >
            {(row) => (
              <li key={row.key}>
                <Row
                  row={row}
                  href={withQuery(hrefOf('history', row.id), parameters)}
                  isSelected={row.id === selected}
                />
              </li>
            )}
          </Results>
        </div>
      </div>
      {selected !== undefined && (
        <div class="pane">
          <a class="back" href={listHref}>
            <Icon name="back" />
            History
          </a>
          <EndedItem key={selected} id={selected} takesFocus />
        </div>
      )}
    </div>
  );
}

/** Once the item closes, the keyboard is back on the row that opened it. */
function useFocusBack(selected: string | undefined): void {
  const opener = useRef<Element | null>(null);
  useLayoutEffect(() => {
    if (selected !== undefined) opener.current = document.activeElement;
    else if (opener.current instanceof HTMLElement) opener.current.focus();
  }, [selected]);
}

/** A day is one of this device's. Anything else that `handraise audit` takes, such as `7d`, goes on as it is. */
function momentOf(given: string, daysLater: number): string {
  const midnight = new Date(`${given}T00:00`);
  midnight.setDate(midnight.getDate() + daysLater);
  return DAY.test(given) && !Number.isNaN(midnight.getTime()) ? midnight.toISOString() : given;
}

function Filters({ rows, isFiltered }: { rows: PastRow[]; isFiltered: boolean }) {
  const parameters = useValue(query);
  const count = ['since', 'until', 'by', 'tool', 'session'].filter((name) => parameters[name]).length;
  const [isOpen, setOpen] = useState(count > 0);
  const names = [
    { label: 'Person', name: 'by', seen: rows.flatMap(({ by }) => by) },
    { label: 'Tool', name: 'tool', seen: rows.flatMap(({ tool }) => tool ?? []) },
    { label: 'Session', name: 'session', seen: rows.flatMap(({ session }) => session ?? []) },
  ];
  const days = Object.entries({ since: 'From', until: 'To' });
  return (
    <div class="filters" role="search">
      <div class="first-line">
        <AddressField name="q" type="search" label="Search the history" placeholder="Search" />
        <button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Filters{count > 0 && ` (${count})`}
        </button>
        {isFiltered && (
          <a class="button quiet" href={hrefOf('history')}>
            Clear
          </a>
        )}
      </div>
      {isOpen && (
        <div class="fields">
          {days.map(([name, label]) => (
            <label key={name}>
              {label}
              <AddressField
                name={name}
                type={!parameters[name] || DAY.test(parameters[name]) ? 'date' : 'text'}
              />
            </label>
          ))}
          {names.map(({ label, name, seen }) => (
            <div key={name}>
              <label>
                {label}
                <AddressField name={name} list={`seen-${name}`} placeholder="Any" />
              </label>
              <datalist id={`seen-${name}`}>
                {[...new Set(seen)].map((value) => (
                  <option key={value} value={value} />
                ))}
              </datalist>
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

function Row({ row, href, isSelected }: { row: PastRow; href: string; isSelected: boolean }) {
  const { at, title, gist, isCall, outcome, by, source } = row;
  return (
    <a class="line found" href={href} aria-current={isSelected}>
      <b>
        <Text>{title}</Text>
      </b>
      <Badge state={outcome} />
      {gist && (
        <span class={isCall ? 'whole-line code' : 'whole-line'}>
          <Text>{gist}</Text>
        </span>
      )}
      <span class="faint">
        <Text>{[by.length > 0 && `by ${by.join(', ')}`, source].filter(Boolean).join(' · ')}</Text>
      </span>
      <LocalTime at={at} />
    </a>
  );
}
