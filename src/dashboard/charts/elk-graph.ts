import type { ElkExtendedEdge, ElkNode } from 'elkjs';
import { cardOf } from './card.js';
import { arrowsOf, standIn, statesIn, type Arrow, type State } from './chart.js';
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
  'elk.layered.spacing.nodeNodeBetweenLayers': '16',
  'elk.layered.spacing.edgeNodeBetweenLayers': '16',
  'elk.layered.edgeLabels.centerLabelPlacementStrategy': 'SPACE_EFFICIENT_LAYER',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
};

export interface Edge extends ElkExtendedEdge {
  source?: string;
  text?: TextBlock;
  /** It was handed to ELK head first. */
  backwards?: boolean;
}

/**
 * How room is made for the text of a state that holds others. A `margin` keeps it in the corner, where an
 * arrow may cross it. An `obstacle` is a node that arrows go round, which ELK puts where it likes.
 */
export type Heading = 'margin' | 'obstacle';

/** The id of the node in whose corner the state's text goes. */
export const textNodeOf = ({ id, children }: State, heading: Heading) =>
  heading === 'obstacle' && children.length > 0 ? `heading of ${id}` : id;

/** The chart as ELK's input: sizes and connections, with no places yet. */
export function elkGraphOf(chart: State, seed: number, heading: Heading): ElkNode & { edges: Edge[] } {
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
    children: [
      ...childrenOf(chart, heading),
      ...(arrowsOf(chart).length > 0 ? [leafOf(anyState(chart))] : []),
    ],
    edges: states.flatMap((state) => [
      ...startEdgeOf(state),
      ...arrowsOf(state).map((arrow) => edgeOf(arrow, leadsBack(arrow))),
    ]),
  };
}

export const anyState = ({ id }: State) => standIn({ id, name: 'any state' });

function childrenOf({ id, initial, children }: State, heading: Heading): ElkNode[] {
  const start = initial ? [{ id: `start of ${id}`, width: DOT_SIZE, height: DOT_SIZE }] : [];
  return [...start, ...children.flatMap((child) => nodesOf(child, heading))];
}

function nodesOf(state: State, heading: Heading): ElkNode[] {
  if (state.children.length === 0) return [leafOf(state)];
  const needsNoBox = state.type === 'group' && arrowsOf(state).length === 0;
  return needsNoBox ? childrenOf(state, heading) : [parentOf(state, heading)];
}

function leafOf(state: State): ElkNode {
  const { width, height } = cardOf(state);
  return { id: state.id, width, height };
}

function parentOf(state: State, heading: Heading): ElkNode {
  if (state.type === 'group') {
    const layoutOptions = { ...OPTIONS, 'elk.padding': '[top=14,left=14,bottom=14,right=14]' };
    return { id: state.id, children: childrenOf(state, heading), layoutOptions };
  }
  const { width, height } = cardOf(state);
  if (heading === 'obstacle') {
    const layoutOptions = { 'elk.layered.layering.layerConstraint': 'FIRST' };
    return {
      id: state.id,
      children: [
        { id: textNodeOf(state, heading), width, height, layoutOptions },
        ...childrenOf(state, heading),
      ],
      layoutOptions: { ...OPTIONS, 'elk.padding': '[top=4,left=14,bottom=18,right=14]' },
    };
  }
  return {
    id: state.id,
    children: childrenOf(state, heading),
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
    layoutOptions: { 'elk.edgeLabels.inline': 'true' },
  };
  const [from, to] = backwards ? [target, source] : [source, target];
  return { id, sources: [from], targets: [to], labels: [label], source, text, backwards };
}
