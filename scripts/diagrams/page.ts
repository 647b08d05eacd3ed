import { card, textsAt, type Card } from './card.js';
import type { State } from './chart.js';
import type { Drawing, Point } from './drawing.js';
import { typeset } from './typeset.js';
import { LEGEND, ROOT_HEADING, prose, wordBranch, type Paragraph } from './wording.js';

const MARGIN = 18;
const PANEL_WIDTH = 400;

/** Puts a title above the graph and, below it, the root's own reactions and a legend. */
export function pageOf(chart: State, graph: Drawing): Drawing {
  const title = typeset([[{ style: 'title', text: chart.name }]], Infinity);
  const panels = [...rootPanel(chart), panel('How to read this', [], LEGEND)];
  const panelsWidth = panels.reduce((sum, { width }) => sum + width + MARGIN, -MARGIN);
  const panelsHeight = Math.max(...panels.map(({ height }) => height));
  const width = Math.max(graph.width, panelsWidth) + 2 * MARGIN;

  const graphTop = MARGIN + title.height;
  const { boxes, texts, routes } = moved(graph, { x: (width - graph.width) / 2, y: graphTop });
  texts.push({ ...title, x: MARGIN, y: MARGIN });

  const corner = { x: (width - panelsWidth) / 2, y: graphTop + graph.height + 2 * MARGIN };
  for (const each of panels) {
    boxes.push({ ...corner, look: 'panel', width: each.width, height: panelsHeight, ruleAt: each.ruleAt });
    texts.push(...textsAt(each, corner));
    corner.x += each.width + MARGIN;
  }
  return { width, height: corner.y + panelsHeight + MARGIN, boxes, texts, routes };
}

function rootPanel({ description, reactions }: State): Card[] {
  if (!description && reactions.length === 0) return [];
  return [panel(ROOT_HEADING, prose(description), reactions.map(wordBranch))];
}

function panel(heading: string, about: Paragraph, list: Paragraph[]): Card {
  const top = typeset([[{ style: 'name', text: heading }], about], PANEL_WIDTH);
  return card(top, typeset(list, PANEL_WIDTH, { hanging: true }));
}

function moved(drawing: Drawing, by: Point): Drawing {
  const move = <T extends Point>(shape: T): T => ({ ...shape, x: shape.x + by.x, y: shape.y + by.y });
  return {
    ...drawing,
    boxes: drawing.boxes.map(move),
    texts: drawing.texts.map(move),
    routes: drawing.routes.map(({ points, label }) => ({
      points: points.map(move),
      label: label && move(label),
    })),
  };
}
