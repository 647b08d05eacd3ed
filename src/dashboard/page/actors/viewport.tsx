import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Drawing } from '../../charts/drawing.js';
import { Text } from '../parts/text.js';

const LEAST_LEGIBLE_ZOOM = 0.75;
const ZOOM_STEP = 1.25;
const MARGIN_PX = 24;

interface ViewportProps {
  drawing: Drawing;
  /** The human's zoom stays until this changes. */
  fitsAgainOn: unknown;
  /** The ids of the active states, parents first. */
  lit: string[];
  /** The id of the state that this drawing was made to open or close. */
  toggled?: string;
  status?: string;
  tools: ComponentChildren;
  children: (zoom: number) => ComponentChildren;
}

/** It scrolls as any element does, and by dragging. The current state is kept in sight. */
export function Viewport({ drawing, fitsAgainOn, lit, toggled, status, tools, children }: ViewportProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const fitting = () => {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    return Math.min(
      1,
      (clientWidth - 2 * MARGIN_PX) / drawing.width,
      (clientHeight - 2 * MARGIN_PX) / drawing.height,
    );
  };
  useLayoutEffect(() => setZoom(Math.max(LEAST_LEGIBLE_ZOOM, fitting())), [fitsAgainOn]);

  // Whichever came last is followed: a state that the human opened, or a move of the actor.
  const followed = useRef<string | undefined>(undefined);
  useLayoutEffect(() => void (followed.current = toggled), [drawing]);
  useLayoutEffect(() => void (followed.current = undefined), [lit.join()]);
  useLayoutEffect(() => {
    const boxes = drawing.boxes.filter(({ state = '' }) => lit.includes(state));
    const box =
      drawing.boxes.find(({ state }) => state && state === followed.current) ??
      boxes.find(({ look }) => look !== 'compound');
    const port = frame.current;
    // One that is larger than the frame shows its corner, which has its name.
    const offset = (start: number, size: number, room: number) =>
      MARGIN_PX + start * zoom - Math.max(MARGIN_PX, (room - size * zoom) / 2);
    if (box && port)
      port.scrollTo(offset(box.x, box.width, port.clientWidth), offset(box.y, box.height, port.clientHeight));
  }, [drawing, zoom, lit.join()]);

  const drag = ({ buttons, pointerType, movementX, movementY }: PointerEvent) => {
    if (buttons === 1 && pointerType === 'mouse') frame.current?.scrollBy(-movementX, -movementY);
  };
  return (
    <>
      <div
        class="viewport"
        ref={frame}
        role="region"
        aria-label="Statechart"
        tabIndex={0}
        onPointerMove={drag}
      >
        <div class="canvas" style={{ padding: `${MARGIN_PX}px` }}>
          <div>{children(zoom)}</div>
        </div>
      </div>
      <div class="chart-tools">
        {tools}
        <p role="status" class="faint">
          {status && <Text>{status}</Text>}
        </p>
        <button aria-label="Zoom out" onClick={() => setZoom(Math.max(0.1, zoom / ZOOM_STEP))}>
          −
        </button>
        <button onClick={() => setZoom(fitting())}>Fit</button>
        <button aria-label="Zoom in" onClick={() => setZoom(Math.min(2, zoom * ZOOM_STEP))}>
          +
        </button>
      </div>
    </>
  );
}
