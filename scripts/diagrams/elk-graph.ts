import type { ElkExtendedEdge, ElkNode } from 'elkjs';
import { cardOf } from './card.js';
import { statesIn, type Arrow, type State } from './chart.js';
import { typeset, type TextBlock } from './typeset.js';
import { wordBranch } from './wording.js';

export const LABEL_PADDING = 5;
const LABEL_WIDTH = 100;
const DOT_SIZE = 12;

/** ELK does not hand these down, so each state that holds others repeats them. */
const OPTIONS = {
  'elk.json.shapeCoords': 'ROOT',
  'elk.json.edgeCoords': 'ROOT',
  'elk.spacing.nodeNode': '20',
  'elk.spacing.edgeNode': '14',
  'elk.spacing.edgeEdge': '16',
  'elk.spacing.portPort': '24',
  'elk.spacing.nodeSelfLoop': '24',
  'elk.layered.spacing.nodeNodeBetweenLayers': '16',
  'elk.layered.spacing.edgeNodeBetweenLayers': '16',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
};

export interface Edge extends ElkExtendedEdge {
  text?: TextBlock;
  /** It was handed to ELK head first. */
  backwards?: boolean;
}

/** The chart as ELK's input: sizes and connections, with no places yet. */
export function elkGraphOf(chart: State, seed: number): ElkNode & { edges: Edge[] } {
  const states = statesIn(chart);
  const order = states.map(({ id }) => id);
  // Left to break cycles itself, ELK may put the start at the bottom. The chart's own order reads best.
  const leadsBack = ({ source, target }: Arrow) => order.indexOf(target) < order.indexOf(source);
  return {
    id: 'the graph',
    layoutOptions: {
      ...OPTIONS,
      'elk.algorithm': 'layered',
      'elk.direction': 'DOWN',
      'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
      'elk.randomSeed': String(seed),
      'elk.padding': '[top=0,left=0,bottom=0,right=0]',
    },
    // The root has no outline, so an arrow that leaves it starts from a box that stands for it.
    children: [...childrenOf(chart), ...(chart.arrows.length > 0 ? [leafOf(anyState(chart))] : [])],
    edges: states.flatMap((state) => [
      ...startEdgeOf(state),
      ...state.arrows.map((arrow) => edgeOf(arrow, leadsBack(arrow))),
    ]),
  };
}

export function anyState({ id }: State): State {
  return {
    id,
    name: 'any state',
    type: 'atomic',
    finished: false,
    tags: [],
    children: [],
    reactions: [],
    arrows: [],
  };
}

function childrenOf({ id, initial, children }: State): ElkNode[] {
  const start = initial ? [{ id: `start of ${id}`, width: DOT_SIZE, height: DOT_SIZE }] : [];
  return [
    ...start,
    ...children.map((child) => (child.children.length > 0 ? parentOf(child) : leafOf(child))),
  ];
}

function leafOf(state: State): ElkNode {
  const { width, height } = cardOf(state);
  return { id: state.id, width, height };
}

function parentOf(state: State): ElkNode {
  const { width, height } = cardOf(state);
  return {
    id: state.id,
    children: childrenOf(state),
    layoutOptions: {
      ...OPTIONS,
      'elk.padding': `[top=${height},left=14,bottom=18,right=14]`,
      'elk.nodeSize.constraints': 'MINIMUM_SIZE',
      // ELK lays a nested graph out sideways and turns it afterwards, but does not turn this.
      'elk.nodeSize.minimum': `(${height},${width})`,
    },
  };
}

function startEdgeOf({ id, initial }: State): Edge[] {
  return initial ? [{ id: `initial of ${id}`, sources: [`start of ${id}`], targets: [initial] }] : [];
}

function edgeOf({ source, target, branches }: Arrow, backwards: boolean): Edge {
  const id = `${source} to ${target}`;
  const text = typeset(branches.map(wordBranch), LABEL_WIDTH);
  const label = {
    // ELK makes no room for a label without text.
    text: id,
    width: text.width + 2 * LABEL_PADDING,
    height: text.height + 2 * LABEL_PADDING,
    layoutOptions: { 'elk.edgeLabels.inline': String(source !== target) },
  };
  const [from, to] = backwards ? [target, source] : [source, target];
  return { id, sources: [from], targets: [to], labels: [label], text, backwards };
}
