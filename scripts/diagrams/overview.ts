import { statesIn, type Choice, type State } from '../../src/dashboard/charts/chart.js';
import type { Drawing } from '../../src/dashboard/charts/drawing.js';
import { EITHER, withGroups } from '../../src/dashboard/charts/groups.js';
import { moved } from '../../src/dashboard/charts/page.js';
import { typeset } from '../../src/dashboard/charts/typeset.js';
import { GROUP_LEGEND } from '../../src/dashboard/charts/wording.js';

const MARGIN = 18;
/** If one event leads to a state from more states than this, the state says so in words. */
const MOST_ARROWS_ALIKE = 4;

/** Which of an arrow's causes a reader would look for: a human's verb. */
const TELLS: Record<string, number> = { revoke: 1, settle: 1 };

/** One reason to go from one top-level state to another. */
interface Move {
  source: State;
  target: State;
  cause: string;
  /** It is not its event's last branch, so the event usually does something else. */
  isException: boolean;
}

/** Only the top-level states, with one arrow for all the ways from one of them to another. */
export function overviewOf(chart: State): State {
  const states = chart.children;
  const moves = states.flatMap((source) => movesFrom(source, states));
  const sourcesOf = ({ cause, target }: Move) =>
    new Set(
      moves.filter((move) => move.cause === cause && move.target === target).map(({ source }) => source.name),
    );
  const worded = moves.filter((move) => sourcesOf(move).size > MOST_ARROWS_ALIKE);

  const children = states.map((state) => {
    const drawn = moves.filter((move) => move.source === state && !worded.includes(move));
    const choices = [...new Set(drawn.map(({ target }) => target))].map((target) => [
      { triggers: [labelOf(drawn.filter((move) => move.target === target))], target: target.id, actions: [] },
    ]);
    const notes = worded
      .filter(({ target }) => target === state)
      .map((move) => `On ${move.cause} in ${EITHER.format(sourcesOf(move))}.`);
    const description = [...new Set(notes)].join(' ');
    return { ...state, description, tags: [], initial: undefined, children: [], choices };
  });
  return withGroups({ ...chart, choices: [], children });
}

/** The state's own moves come before its children's, and those that need no event come first. */
function movesFrom(source: State, states: State[]): Move[] {
  const moves = statesIn(source)
    .flatMap(({ choices }) => [
      ...choices.filter(isEventless),
      ...choices.filter((each) => !isEventless(each)),
    ])
    .flatMap((choice) =>
      choice.flatMap((branch) => {
        const target = states.find((state) => statesIn(state).some(({ id }) => id === branch.target));
        if (!target || target === source) return [];
        // A transition that needs no event is known by its first guard.
        const guard = `[${branch.guard?.replace(/^and\((\w+).*/, '$1') ?? 'else'}]`;
        const cause = isEventless(choice) ? guard : branch.triggers.join();
        return { source, target, cause, isException: !isEventless(choice) && branch !== choice.at(-1) };
      }),
    );
  return moves.toSorted((a, b) => Number(a.isException) - Number(b.isException));
}

const isEventless = ([branch]: Choice) => branch?.triggers[0] === 'always';

/** The most telling cause, and `…` if there are more. */
function labelOf(moves: Move[]): string {
  const causes = [...new Set(moves.map(({ cause }) => cause))].toSorted(
    (a, b) => (TELLS[b] ?? 0) - (TELLS[a] ?? 0),
  );
  return causes.length > 1 ? `${causes[0]}, …` : causes.join();
}

/** Puts a margin round the graph and, if it has a dashed box, a line below that explains it. */
export function overviewPage(graph: Drawing): Drawing {
  const legend = typeset(graph.boxes.some(({ look }) => look === 'group') ? [GROUP_LEGEND] : [], graph.width);
  const page = moved(graph, { x: MARGIN, y: MARGIN });
  page.texts.push({ ...legend, x: MARGIN, y: graph.height + 1.5 * MARGIN });
  return { ...page, width: graph.width + 2 * MARGIN, height: graph.height + legend.height + 2 * MARGIN };
}
