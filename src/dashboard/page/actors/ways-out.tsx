import { arrowsOf, statesIn, type State } from '../../charts/chart.js';
import { outlineOf } from '../../charts/outline.js';
import { Text } from '../parts/text.js';

/** The lit arrows in words, since in a large chart they end out of sight. */
export function WaysOut({ chart, active }: { chart: State; active: State[] }) {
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
