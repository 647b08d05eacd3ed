import { createAtom } from '@xstate/store';
import type { Frame } from '../../view/frame.js';
import { waiting } from '../alerts.js';
import { useValue } from '../live/store.js';
import { Icon } from '../parts/icon.js';
import { hrefOf } from '../route.js';
import { isInUse, useSections } from './sections.js';

/** With More among them. */
const MOST_LINKS_WHEN_NARROW = 5;

const wide = matchMedia('(width >= 1240px)');
const isWide = createAtom(wide.matches);
wide.addEventListener('change', () => isWide.set(wide.matches));

/** The sections that have something in them, as far as they fit. More leads to the rest. */
export function Navigation({ current, frame }: { current: string; frame?: Frame }) {
  const count = useValue(waiting);
  const sections = useSections();
  const room = useValue(isWide) ? Infinity : MOST_LINKS_WHEN_NARROW - 1;
  const shown = sections.filter((one) => isInUse(one, frame) || one.name === current).slice(0, room);
  const isInMore = !shown.some(({ name }) => name === current);
  return (
    <nav aria-label="Sections" aria-busy={!frame}>
      {shown.map(({ name, label }) => (
        <a key={name} href={hrefOf(name)} aria-current={name === current ? 'page' : undefined}>
          <Icon name={name} />
          {label}
          {name === 'inbox' && count && <span class="count">{count}</span>}
        </a>
      ))}
      {(isInMore || shown.length < sections.length) && (
        <a key="more" href={hrefOf('more')} aria-current={isInMore ? 'page' : undefined}>
          <Icon name="more" />
          More
        </a>
      )}
    </nav>
  );
}

/** A screen of its own, and not a menu: the tap that closed a menu could land on an answer beneath it. */
export function AllSections({ frame }: { frame?: Frame }) {
  return (
    <div class="sheet narrow">
      <h1>Every section</h1>
      <p class="byline">One with nothing in it stays out of the navigation.</p>
      {useSections().map((section) => (
        <a key={section.name} class="line" href={hrefOf(section.name)}>
          <Icon name={section.name} />
          <span class="grow stack">
            <b>{section.label}</b>
            <span class="faint">{section.about}</span>
          </span>
          {frame && !isInUse(section, frame) && <span class="badge grey">empty</span>}
        </a>
      ))}
    </div>
  );
}
