import type { Point, Rectangle, Route } from './drawing.js';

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
