import { card, textsAt, type Card } from './card.js';
import { reactionsOf, statesIn, type State } from './chart.js';
import type { Drawing, Point } from './drawing.js';
import { typeset } from './typeset.js';
import { GROUP_LEGEND, LEGEND, prose, ROOT_HEADING, wordBranch, type Paragraph } from './wording.js';

const MARGIN = 18;
const PANEL_WIDTH = 400;
const PANELS_PER_ROW = 2;

/** Puts a title above the graph and, below it, what several states have in common and a legend. */
export function pageOf(chart: State, graph: Drawing): Drawing {
  const title = typeset([[{ style: 'title', text: chart.name }]], Infinity);
  const groups = statesIn(chart).filter(({ type }) => type === 'group');
  const hasBoxedGroup = graph.boxes.some(({ look }) => look === 'group');
  const panels = [
    ...groups.flatMap((group) => commonPanel(group.name, group)),
    // A root with no states is drawn as a state, and has its text in its box.
    ...(chart.children.length > 0 ? commonPanel(ROOT_HEADING, chart) : []),
    panel('How to read this', [], hasBoxedGroup ? [...LEGEND, GROUP_LEGEND] : LEGEND),
  ];
  const panelWidth = Math.max(...panels.map(({ width }) => width));
  const panelsWidth = Math.min(panels.length, PANELS_PER_ROW) * (panelWidth + MARGIN) - MARGIN;
  const width = Math.max(graph.width, panelsWidth) + 2 * MARGIN;

  const graphTop = MARGIN + title.height;
  const { boxes, texts, routes } = moved(graph, { x: (width - graph.width) / 2, y: graphTop });
  texts.push({ ...title, x: MARGIN, y: MARGIN });

  let y = graphTop + graph.height + 2 * MARGIN;
  for (let first = 0; first < panels.length; first += PANELS_PER_ROW) {
    const row = panels.slice(first, first + PANELS_PER_ROW);
    const height = Math.max(...row.map((each) => each.height));
    for (const [column, each] of row.entries()) {
      const corner = { x: (width - panelsWidth) / 2 + column * (panelWidth + MARGIN), y };
      boxes.push({ ...corner, look: 'panel', width: panelWidth, height, ruleAt: each.ruleAt });
      texts.push(...textsAt(each, corner));
    }
    y += height + MARGIN;
  }
  return { width, height: y, boxes, texts, routes };
}

function commonPanel(heading: string, state: State): Card[] {
  const reactions = reactionsOf(state).map(wordBranch);
  return state.description || reactions.length > 0
    ? [panel(heading, prose(state.description), reactions)]
    : [];
}

function panel(heading: string, about: Paragraph, list: Paragraph[]): Card {
  const name = heading.split(' ').map((text) => ({ style: 'name' as const, text }));
  const top = typeset([name, about], PANEL_WIDTH);
  return card(top, typeset(list, PANEL_WIDTH, { hanging: true }));
}

export function moved(drawing: Drawing, by: Point): Drawing {
  const move = <T extends Point>(shape: T): T => ({ ...shape, x: shape.x + by.x, y: shape.y + by.y });
  return {
    ...drawing,
    boxes: drawing.boxes.map(move),
    texts: drawing.texts.map(move),
    routes: drawing.routes.map(({ source, points, label }) => ({
      source,
      points: points.map(move),
      label: label && move(label),
    })),
  };
}
