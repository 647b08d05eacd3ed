import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isRecord } from '../../../text/describe.js';
import { arrowsOf, statesIn, type State } from '../../charts/chart.js';
import type { Drawing } from '../../charts/drawing.js';
import { outlineOf } from '../../charts/outline.js';
import { read } from '../api.js';
import { connection, useValue } from '../live/store.js';
import { Missing } from '../parts/empty.js';
import { Text } from '../parts/text.js';
import { Picture } from './picture.js';

interface Drawn {
  chart: State;
  drawing: Drawing;
  isDetailed: boolean;
}

const LEAST_LEGIBLE_ZOOM = 0.75;
const ZOOM_STEP = 1.25;
const MARGIN_PX = 56;

async function draw(kind: string, isDetailed: boolean): Promise<Drawn> {
  const [chart, { drawingOf }] = await Promise.all([
    read<State>('view/chart', { kind }),
    import('./lay-out.js'),
  ]);
  return { chart, drawing: await drawingOf(chart, isDetailed), isDetailed };
}

/** The states that an XState value names, in each parallel region, parents first. */
function activeIn({ children }: State, value: unknown): State[] {
  const branches = isRecord(value) ? Object.entries(value) : [[value, undefined]];
  return branches.flatMap(([name, inner]) => {
    const child = children.find((each) => each.name === name);
    return child ? [child, ...activeIn(child, inner)] : [];
  });
}

export function Chart({ kind, value }: { kind: string; value: unknown }) {
  const [isDetailed, setDetailed] = useState(false);
  const [result, setResult] = useState<{ drawn?: Drawn; refusal?: string }>({});
  const isLive = useValue(connection) === 'live';
  useEffect(() => {
    if (!isLive || result.drawn?.isDetailed === isDetailed) return undefined;
    let isWanted = true;
    setResult({});
    draw(kind, isDetailed).then(
      (drawn) => isWanted && setResult({ drawn }),
      (error: Error) => isWanted && setResult({ refusal: error.message }),
    );
    return () => (isWanted = false);
  }, [kind, isDetailed, isLive]);

  const { drawn, refusal } = result;
  const active = drawn ? activeIn(drawn.chart, value) : [];
  return (
    <div class="chart">
      {drawn ? (
        <>
          <OutgoingTransitions chart={drawn.chart} active={active} />
          <Viewport drawing={drawn.drawing} name={kind} active={active} />
        </>
      ) : refusal ? (
        <Missing refusal={refusal} />
      ) : (
        <p class="empty faint">Laying the chart out…</p>
      )}
      <button class="detail" aria-pressed={isDetailed} onClick={() => setDetailed(!isDetailed)}>
        Guards and actions
      </button>
    </div>
  );
}

/** It scrolls as any element does, and by dragging. The current state is kept in sight. */
function Viewport({ drawing, name, active }: { drawing: Drawing; name: string; active: State[] }) {
  const frame = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const fitting = () => {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    return Math.min(
      1,
      (clientWidth - MARGIN_PX) / drawing.width,
      (clientHeight - MARGIN_PX) / drawing.height,
    );
  };
  useLayoutEffect(() => setZoom(Math.max(LEAST_LEGIBLE_ZOOM, fitting())), [drawing]);
  useLayoutEffect(() => {
    const [port, lit] = [frame.current, frame.current?.querySelector('.lit:not(.compound)')];
    if (!port || !lit) return;
    const [outer, inner] = [port.getBoundingClientRect(), lit.getBoundingClientRect()];
    port.scrollBy(
      inner.x + inner.width / 2 - outer.x - outer.width / 2,
      inner.y + inner.height / 2 - outer.y - outer.height / 2,
    );
  }, [zoom, active.map(({ id }) => id).join()]);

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
        <Picture drawing={drawing} name={name} active={active} zoom={zoom} />
      </div>
      <div class="zoom">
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

/** The lit arrows in words, since in a large chart they end out of sight. */
function OutgoingTransitions({ chart, active }: { chart: State; active: State[] }) {
  const names = new Map(statesIn(chart).map(({ id, name }) => [id, name]));
  const arrows = [chart, ...active].toReversed().flatMap((state) => arrowsOf(outlineOf(state)));
  return (
    <ol class="ways-out" aria-label="Ways out of this state">
      {arrows.map(({ target, branches }) => (
        <li>
          <Text>{branches.flatMap(({ triggers }) => triggers).join(', ')}</Text> →{' '}
          <b>
            <Text>{names.get(target)}</Text>
          </b>
        </li>
      ))}
    </ol>
  );
}
