import type { Reaction, State } from './chart.js';

export type Style = 'title' | 'name' | 'note' | 'tag' | 'event' | 'timer' | 'guard' | 'action' | 'receipt';

/** Words in one style, which stay on one line. */
export interface Span {
  style: Style;
  text: string;
}

/** Starts on a new line, and may break between its spans. */
export type Paragraph = Span[];

const span = (style: Style, text: string): Span => ({ style, text });

const listed = (items: string[]) => items.map((item, i) => (i < items.length - 1 ? `${item},` : item));

export const prose = (text = ''): Paragraph => (text.match(/\S+/g) ?? []).map((word) => span('note', word));

/** A compound guard may break after a comma. */
const wordGuard = (guard: string) => guard.split(/(?<=,) /).map((part) => span('guard', part));

/** Such as `approve [3. else] / rememberIfAsked “recorded”`. */
export function wordBranch(branch: Reaction): Paragraph {
  const { triggers, order, guard, into, restarts, actions, receipt, description } = branch;
  return [
    ...listed(triggers).map((text) => span(text.startsWith('after ') ? 'timer' : 'event', text)),
    ...(guard ? wordGuard(order ? `[${order}. ${guard}]` : `[${guard}]`) : []),
    ...listed(actions).map((text, i) => span('action', i === 0 ? `/ ${text}` : text)),
    ...(receipt ? [span('receipt', `“${receipt}”`)] : []),
    ...(into ? [span('event', `→ ${into}`)] : []),
    ...(restarts ? [span('note', '(starts over)')] : []),
    ...prose(description),
  ];
}

/** What a state says of itself, under its name. */
export function wordAbout({ type, description, tags, folds, children }: State): Paragraph[] {
  const kind = type === 'parallel' || type === 'history' ? [span('tag', `(${type})`)] : [];
  const inside = folds ? [span('tag', `${children.length > 0 ? '−' : '+'} ${folds} inside`)] : [];
  const marks = [...kind, ...inside, ...tags.map((tag) => span('tag', `#${tag}`))];
  return [prose(description), marks].filter((paragraph) => paragraph.length > 0);
}

export const ROOT_HEADING = 'In any state';

export const GROUP_LEGEND = prose('An arrow from a dashed box leaves each of the states in it.');

export const LEGEND: Paragraph[] = [
  [
    span('event', 'event'),
    ...prose('or'),
    span('timer', 'after delay'),
    span('guard', '[guard]'),
    span('action', '/ action'),
    span('receipt', '“the sender’s receipt”'),
  ],
  prose('Numbered guards are tried in order.'),
  prose('What a state does not take goes to the state around it.'),
  prose('An event listed inside a state does not leave it.'),
  prose('A dot marks the start, and a double border a finished state.'),
];
