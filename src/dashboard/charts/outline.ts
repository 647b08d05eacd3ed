import { arrowsOf, type Branch, type State } from './chart.js';
import type { Drawing } from './drawing.js';
import { folded, openAtFirst } from './fold.js';

export interface DrawnOutline {
  outline: State;
  drawing: Drawing;
}

const MOST_TRIGGERS = 2;

/** A transition that needs no event is known by its guard. */
const causesOf = ({ triggers, guard }: Branch) =>
  triggers.map((trigger) => (trigger === 'always' && guard ? `[${guard.replace(/\(.*/, '(…)')}]` : trigger));

/** Only the states, and the events that lead from one to another, so that a large chart fits a screen. */
export function outlineOf(state: State): State {
  const choices = arrowsOf(state).map(({ target, branches }) => {
    const all = [...new Set(branches.flatMap(causesOf))];
    const triggers = all.length > MOST_TRIGGERS ? [`${all[0]} +${all.length - 1}`] : all;
    return [{ triggers, target, actions: [] }];
  });
  return { ...state, description: undefined, tags: [], choices, children: state.children.map(outlineOf) };
}

/** How the page first shows a chart, or shows it with other states open. */
export function foldedOutlineOf(chart: State, open = openAtFirst(chart)): State {
  return outlineOf(folded(chart, open));
}

export function findOutline(drawn: DrawnOutline[], outline: State): DrawnOutline | undefined {
  return drawn.find((each) => JSON.stringify(each.outline) === JSON.stringify(outline));
}
