import { useEffect, useState } from 'preact/hooks';
import { isRecord } from '../../../text/describe.js';
import { arrowsOf, statesIn, type State } from '../../charts/chart.js';
import type { Drawing } from '../../charts/drawing.js';
import { openAtFirst } from '../../charts/fold.js';
import { outlineOf } from '../../charts/outline.js';
import { read } from '../api.js';
import { useLoadingWhile } from '../live/loading.js';
import { useLive } from '../live/use-live.js';
import { Missing } from '../parts/empty.js';
import { Text } from '../parts/text.js';
import { FoldButtons, Picture } from './picture.js';
import { Viewport } from './viewport.js';

/** What is asked of a chart: all of it in detail, or its outline with some states open. */
export interface View {
  isDetailed: boolean;
  /** Absent until the human opens or closes a state. */
  open?: string[];
  /** The state that they last opened or closed, which stays in sight. */
  toggled?: string;
}

interface Drawn {
  chart: State;
  view: View;
  drawing: Drawing;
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
  const [view, setView] = useState<View>({ isDetailed: false });
  const { drawn, refusal } = useDrawing(kind, view);
  if (!drawn)
    return (
      <div class="chart">
        {refusal ? <Missing refusal={refusal} /> : <p class="empty faint">Laying the chart out…</p>}
      </div>
    );

  const { chart, drawing } = drawn;
  const active = chart.children.length > 0 ? activeIn(chart, value) : [chart];
  const open = view.open ?? openAtFirst(chart);
  const toggle = (id: string) =>
    setView({
      ...view,
      toggled: id,
      open: open.includes(id) ? open.filter((each) => each !== id) : [...open, id],
    });
  const status = refusal ?? (drawn.view === view ? undefined : 'Laying the chart out…');
  return (
    <div class="chart">
      <OutgoingTransitions chart={chart} active={active} />
      <Viewport
        drawing={drawing}
        fitsAgainOn={drawn.view.isDetailed}
        lit={active.map(({ id }) => id)}
        toggled={drawn.view.toggled}
        status={status}
        tools={
          <button
            aria-pressed={view.isDetailed}
            onClick={() => setView({ open: view.open, isDetailed: !view.isDetailed })}
          >
            Guards and actions
          </button>
        }
      >
        {(zoom) => (
          <>
            <Picture drawing={drawing} name={kind} active={active} zoom={zoom} />
            {!drawn.view.isDetailed && (
              <FoldButtons chart={chart} drawing={drawing} zoom={zoom} toggle={toggle} />
            )}
          </>
        )}
      </Viewport>
    </div>
  );
}

/** The last drawing stays until the next is ready. So does the chart, when it is read again after a lost connection. */
function useDrawing(kind: string, view: View): { drawn?: Drawn; refusal?: string } {
  const { value: chart, refusal } = useLive<State>(
    async (known) => {
      const latest = await read<State>('view/chart', { kind });
      return known && JSON.stringify(known) === JSON.stringify(latest) ? known : latest;
    },
    { topics: [] },
  );
  const [result, setResult] = useState<{ drawn?: Drawn; refusal?: string }>({});
  useEffect(() => {
    if (!chart) return undefined;
    let isWanted = true;
    import('./lay-out.js')
      .then(({ drawingOf }) => drawingOf(chart, view))
      .then(
        (drawing) => isWanted && setResult({ drawn: { chart, view, drawing } }),
        (error: Error) =>
          isWanted &&
          setResult(({ drawn }) => ({ drawn, refusal: `The chart cannot be drawn. ${error.message}` })),
      );
    return () => (isWanted = false);
  }, [chart, view]);
  useLoadingWhile(chart !== undefined && result.drawn?.view !== view && result.refusal === undefined);
  return { drawn: result.drawn, refusal: refusal ?? result.refusal };
}

/** The lit arrows in words, since in a large chart they end out of sight. */
function OutgoingTransitions({ chart, active }: { chart: State; active: State[] }) {
  const names = new Map(statesIn(chart).map(({ id, name }) => [id, name]));
  const arrows = [...new Set([chart, ...active])].toReversed().flatMap((state) => arrowsOf(outlineOf(state)));
  if (arrows.length === 0) return null;
  return (
    <ol class="ways-out" aria-label="Ways out of this state" tabIndex={0}>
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
