import { useLayoutEffect, useRef } from 'preact/hooks';
import { visible } from '../../../base/visible.js';
import { statesIn, type State } from '../../charts/chart.js';
import { grown, pathOf, type Box, type Drawing, type PlacedText } from '../../charts/drawing.js';
import { FONTS, widthOf } from '../../charts/typeset.js';

interface PictureProps {
  drawing: Drawing;
  name: string;
  active: State[];
  zoom: number;
}

/** The active states are lit, and so are the ways out of them. */
export function Picture({
  drawing: { width, height, boxes, texts, routes },
  name,
  active,
  zoom,
}: PictureProps) {
  const summary = visible(`The ${name} statechart, in ${active.map((state) => state.name).join(', ')}`);
  const isActive = (state: string | undefined) => active.some(({ id }) => id === state);
  const picture = useRef<SVGSVGElement>(null);
  useLayoutEffect(() => squeezeLines(picture.current), [texts]);
  return (
    <svg
      ref={picture}
      role="img"
      aria-label={summary}
      viewBox={`0 0 ${width} ${height}`}
      width={width * zoom}
      height={height * zoom}
    >
      {['head', 'open-head'].map((id) => (
        <marker
          id={id}
          viewBox="0 0 8 8"
          refX="7.5"
          refY="4"
          markerWidth="9"
          markerHeight="9"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0.5 8 4 0 7.5Z" />
        </marker>
      ))}
      {boxes.map((box) => drawBox(box, isActive(box.state)))}
      {routes.map((route) => (
        <path
          class={isActive(route.source) ? 'route open' : 'route'}
          marker-end={isActive(route.source) ? 'url(#open-head)' : 'url(#head)'}
          d={pathOf(route)}
        />
      ))}
      {routes.map(
        ({ label, source }) =>
          label && (
            <g class={isActive(source) ? 'label open' : 'label'}>
              <rect {...grown(label, 4)} rx="4" />
              {drawText(label)}
            </g>
          ),
      )}
      {texts.map(drawText)}
    </svg>
  );
}

/** The layout leaves each line the room that it takes in Helvetica. In a wider font, it is squeezed into that. */
function squeezeLines(picture: SVGSVGElement | null): void {
  const lines = [...(picture?.querySelectorAll('text') ?? [])];
  for (const line of lines) line.removeAttribute('textLength');
  const tooWide = lines.filter((line) => line.getComputedTextLength() > Number(line.dataset.room));
  for (const line of tooWide) line.setAttribute('textLength', line.dataset.room ?? '');
}

/** How far down an open state its name reaches, unless that has a box of its own. */
const HEADING_HEIGHT = 56;

interface FoldButtonsProps extends Pick<PictureProps, 'drawing' | 'zoom'> {
  chart: State;
  toggle: (id: string) => void;
}

/** A button lies over each state that holds others: over all of a closed one, and over the name of an open one. */
export function FoldButtons({ chart, drawing, zoom, toggle }: FoldButtonsProps) {
  return chart.children.flatMap(statesIn).map(({ id, name, children }) => {
    const index = children.length > 0 ? drawing.boxes.findIndex(({ state }) => state === id) : -1;
    const [box, next] = [drawing.boxes[index], drawing.boxes[index + 1]];
    if (!box) return null;
    const isOpen = box.look === 'compound';
    const heading = next?.look === 'heading' ? next : { ...box, height: HEADING_HEIGHT };
    const { x, y, width, height } = isOpen ? heading : box;
    const px = (length: number) => `${length * zoom}px`;
    return (
      <button
        key={id}
        class="fold"
        aria-label={visible(`States in ${name}`)}
        aria-expanded={isOpen}
        style={{ left: px(x), top: px(y), width: px(width), height: px(height) }}
        onClick={() => toggle(id)}
      />
    );
  });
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
    <text
      x={x + line.x}
      y={y + line.baseline}
      data-room={widthOf(line.spans)}
      lengthAdjust="spacingAndGlyphs"
    >
      {line.spans.map(({ style, text }, index) => (
        <tspan data-style={style} font-size={FONTS[style].size} font-weight={FONTS[style].bold && 'bold'}>
          {`${index > 0 ? ' ' : ''}${visible(text)}`}
        </tspan>
      ))}
    </text>
  ));
}
