import type { Drawing, PlacedText, Point, Rectangle, Route } from './drawing.js';

/** Says what hides what: text on text, an arrow through text, or a label on a state. */
export function collisionsIn({ boxes, texts, routes }: Drawing): string[] {
  const labels = routes.flatMap(({ label }) => label ?? []);
  const all = [...texts, ...labels];
  const solid = boxes.filter(({ look }) => look !== 'compound' && look !== 'group');
  const crosses = ({ points, label }: Route, text: PlacedText) =>
    label !== text && segmentsOf(points).some((segment) => overlap(segment, text));
  return [
    ...overlappingPairs(all).map(([a, b]) => `${quote(a)} overlaps ${quote(b)}`),
    ...all
      .filter((text) => routes.some((route) => crosses(route, text)))
      .map((text) => `an arrow runs through ${quote(text)}`),
    ...labels
      .filter((label) => solid.some((box) => overlap(box, label)))
      .map((label) => `${quote(label)} lies on a state`),
  ];
}

export function crossingsIn({ routes }: Drawing): number {
  return overlappingPairs(routes.flatMap(({ points }) => segmentsOf(points))).length;
}

function overlappingPairs<T extends Rectangle>(shapes: T[]): [T, T][] {
  return shapes.flatMap((a, i) =>
    shapes
      .slice(i + 1)
      .filter((b) => overlap(a, b))
      .map((b): [T, T] => [a, b]),
  );
}

const quote = ({ lines }: PlacedText) => `"${lines[0]?.spans.map(({ text }) => text).join(' ')}"`;

const overlap = (a: Rectangle, b: Rectangle) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

function segmentsOf(points: Point[]): Rectangle[] {
  return points.map((to, i) => {
    const from = points[i - 1] ?? to;
    return {
      x: Math.min(from.x, to.x),
      y: Math.min(from.y, to.y),
      width: Math.abs(to.x - from.x),
      height: Math.abs(to.y - from.y),
    };
  });
}
