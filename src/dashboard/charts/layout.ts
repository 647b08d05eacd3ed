import type { ELK, ElkNode, ElkShape } from 'elkjs';
import { cardOf, textsAt } from './card.js';
import { standIn, statesIn, type State } from './chart.js';
import { collisionsIn, crossingsIn } from './collisions.js';
import type { Box, Drawing, Rectangle, Route } from './drawing.js';
import { anyState, elkGraphOf, LABEL_PADDING, textNodeOf, type Edge, type Heading } from './elk-graph.js';

/** ELK's result varies a good deal with its seed, so a fixed few compete. */
const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];
/** The better looking first, then the surer. */
const HEADINGS: Heading[] = ['margin', 'obstacle'];
const WIDTH_PER_CROSSING = 30;

interface Layout extends Drawing {
  /** Alone, it gives the same drawing again. */
  seed: number;
}

const costOf = (drawing: Drawing) => drawing.width + WIDTH_PER_CROSSING * crossingsIn(drawing);

/** The narrowest and least tangled layout in which no text is hidden or, failing that, with the least hidden. */
export async function layOut(whole: State, elk: Pick<ELK, 'layout'>, seeds = SEEDS): Promise<Layout> {
  const chart = withBoxForRoot(whole);
  const tried: Layout[] = [];
  for (const heading of HEADINGS) {
    const drawings = await Promise.all(
      seeds.map(async (seed) => {
        const graph = await elk.layout(elkGraphOf(chart, seed, heading));
        return { ...drawingOf(chart, graph, heading), seed };
      }),
    );
    const clear = drawings
      .toSorted((a, b) => costOf(a) - costOf(b))
      .find((drawing) => collisionsIn(drawing).length === 0);
    if (clear) return clear;
    tried.push(...drawings);
  }
  return tried.reduce((a, b) => (collisionsIn(b).length < collisionsIn(a).length ? b : a));
}

/** The root has no outline. It needs a box if it is the only state, and a stand-in if an arrow leads to it. */
function withBoxForRoot(root: State): State {
  if (root.children.length === 0)
    return standIn({
      id: `all of ${root.id}`,
      name: root.name,
      isRoot: true,
      children: [{ ...root, isRoot: false }],
    });
  const restart = standIn({ id: `restart of ${root.id}`, name: 'start over' });
  const redirected = (state: State): State => ({
    ...state,
    children: state.children.map(redirected),
    choices: state.choices.map((choice) =>
      choice.map((branch) => (branch.target === root.id ? { ...branch, target: restart.id } : branch)),
    ),
  });
  const isTarget = statesIn(root).some(({ choices }) =>
    choices.flat().some(({ target }) => target === root.id),
  );
  return isTarget ? redirected({ ...root, children: [...root.children, restart] }) : root;
}

function drawingOf(chart: State, graph: ElkNode, heading: Heading): Drawing {
  const states = [anyState(chart), ...chart.children.flatMap(statesIn)];
  // A group's text is in a panel under the graph.
  const cards = new Map(
    states.filter(({ type }) => type !== 'group').map((state) => [textNodeOf(state, heading), cardOf(state)]),
  );
  const { width, height } = rectangleOf(graph);
  const drawing: Drawing = { width, height, boxes: [], texts: [], routes: graph.edges?.map(routeOf) ?? [] };
  for (const node of nodesIn(graph)) {
    const place = rectangleOf(node);
    const state = states.find(({ id }) => id === node.id);
    const card = cards.get(node.id);
    const look = state ? lookOf(state) : card ? 'heading' : 'start';
    drawing.boxes.push({ ...place, look, state: state?.id, ruleAt: card?.ruleAt });
    if (card) drawing.texts.push(...textsAt(card, place));
  }
  return drawing;
}

function nodesIn({ children = [] }: ElkNode): ElkNode[] {
  return children.flatMap((node) => [node, ...nodesIn(node)]);
}

function rectangleOf({ x = 0, y = 0, width = 0, height = 0 }: ElkShape): Rectangle {
  return { x, y, width, height };
}

function lookOf(state: State): Box['look'] {
  if (state.type === 'group') return 'group';
  if (state.children.length > 0) return 'compound';
  return state.finished ? 'finished' : 'state';
}

function routeOf({ sections = [], labels = [], source, text, backwards }: Edge): Route {
  const points = sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [
    startPoint,
    ...bendPoints,
    endPoint,
  ]);
  const [place] = labels.map(rectangleOf);
  return {
    source,
    points: backwards ? points.toReversed() : points,
    label: text && place && { ...text, x: place.x + LABEL_PADDING, y: place.y + LABEL_PADDING },
  };
}
