import { statesIn, type State } from './chart.js';

/** The ids of the states that are open at first. A lone state, or the regions of a parallel chart, would show no move. */
export function openAtFirst({ type, children }: State): string[] {
  if (type !== 'parallel' && children.length !== 1) return [];
  return children.flatMap((child) => [child.id, ...openAtFirst(child)]);
}

/** Each state that is not open becomes one box, which takes over the ways into and out of the states in it. */
export function folded(chart: State, open: readonly string[]): State {
  const isClosed = (state: State) => state !== chart && state.children.length > 0 && !open.includes(state.id);
  // Parents come first, so the outermost closed state is the last to be set.
  const boxOf = new Map(
    statesIn(chart)
      .filter(isClosed)
      .toReversed()
      .flatMap((closed) => statesIn(closed).map(({ id }) => [id, closed.id] as const)),
  );
  const choicesOf = ({ choices }: State) =>
    choices.map((choice) =>
      choice.map((branch) => ({
        ...branch,
        target: branch.target && (boxOf.get(branch.target) ?? branch.target),
      })),
    );
  const fold = (state: State): State => ({
    ...state,
    folds: state.children.length || undefined,
    ...(isClosed(state)
      ? { initial: undefined, children: [], choices: statesIn(state).flatMap(choicesOf) }
      : { children: state.children.map(fold), choices: choicesOf(state) }),
  });
  return fold(chart);
}
