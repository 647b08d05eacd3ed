import type { TextBlock } from './typeset.js';

export interface Point {
  x: number;
  y: number;
}

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Box extends Rectangle {
  /** A `heading` has no outline: it only keeps arrows off the text of a state that holds others. */
  look: 'state' | 'compound' | 'group' | 'heading' | 'finished' | 'start' | 'panel';
  /** The id of the state that it stands for. */
  state?: string;
  /** How far down the line runs that parts a state's heading from its reactions. */
  ruleAt?: number;
}

export type PlacedText = Point & TextBlock;

export interface Route {
  points: Point[];
  /** The id of the state that it leaves. */
  source?: string;
  /** It passes behind this, and behind no other text. */
  label?: PlacedText;
}

/** A chart with everything in its place. Boxes are listed back to front. */
export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  texts: PlacedText[];
  routes: Route[];
}

export const at = ({ x, y }: Point) => `${Math.round(x)} ${Math.round(y)}`;

export const grown = ({ x, y, width, height }: Rectangle, by: number): Rectangle => ({
  x: x - by,
  y: y - by,
  width: width + 2 * by,
  height: height + 2 * by,
});

/** As SVG path data, with rounded corners. */
export function pathOf({ points }: Route): string {
  const steps = points.map((point, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (!before) return `M${at(point)}`;
    if (!after) return `L${at(point)}`;
    return `L${at(offCorner(point, before))} Q${at(point)} ${at(offCorner(point, after))}`;
  });
  return steps.join(' ');
}

/** Where the rounding of a corner meets the straight line. */
function offCorner(corner: Point, towards: Point): Point {
  const [dx, dy] = [towards.x - corner.x, towards.y - corner.y];
  const share = Math.min(0.5, 7 / Math.hypot(dx, dy));
  return { x: corner.x + dx * share, y: corner.y + dy * share };
}
