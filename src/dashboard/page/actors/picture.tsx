import type { State } from '../../../charts/chart.js';
import type { Box, Drawing, PlacedText } from '../../../charts/drawing.js';
import { grown, pathOf } from '../../../charts/shapes.js';
import { FONTS } from '../../../charts/typeset.js';
import { visible } from '../../../text/visible.js';

interface PictureProps {
  drawing: Drawing;
  name: string;
  active: State[];
  zoom: number;
}

export function Picture({
  drawing: { width, height, boxes, texts, routes },
  name,
  active,
  zoom,
}: PictureProps) {
  const label = visible(`The ${name} statechart, in ${active.map((state) => state.name).join(', ')}`);
  const labels = routes.flatMap((route) => route.label ?? []);
  return (
    <svg
      role="img"
      aria-label={label}
      viewBox={`0 0 ${width} ${height}`}
      width={width * zoom}
      height={height * zoom}
    >
      <marker id="head" viewBox="0 0 8 8" refX="7.5" refY="4" markerWidth="7" markerHeight="7" orient="auto">
        <path d="M0 0.5 8 4 0 7.5Z" />
      </marker>
      {boxes.map((box) =>
        drawBox(
          box,
          active.some(({ id }) => id === box.state),
        ),
      )}
      {routes.map((route) => (
        <path class="route" marker-end="url(#head)" d={pathOf(route)} />
      ))}
      {labels.map((each) => (
        <g class="label">
          <rect {...grown(each, 4)} rx="4" />
          {drawText(each)}
        </g>
      ))}
      {texts.map(drawText)}
    </svg>
  );
}

function drawBox(box: Box, isLit: boolean) {
  const { look, state, x, y, width, ruleAt } = box;
  return (
    <>
      {look !== 'heading' && (
        <rect class={`box ${look}${isLit ? ' lit' : ''}`} data-state={state} {...grown(box, 0)} rx="8" />
      )}
      {look === 'finished' && <rect class="inner" {...grown(box, -3)} rx="5" />}
      {ruleAt !== undefined && <path class="rule" d={`M${x + 10} ${y + ruleAt}h${width - 20}`} />}
    </>
  );
}

function drawText({ x, y, lines }: PlacedText) {
  return lines.map((line) => (
    <text x={x + line.x} y={y + line.baseline}>
      {line.spans.map(({ style, text }) => (
        <tspan data-style={style} font-size={FONTS[style].size} font-weight={FONTS[style].bold && 'bold'}>
          {`${visible(text)} `}
        </tspan>
      ))}
    </text>
  ));
}
