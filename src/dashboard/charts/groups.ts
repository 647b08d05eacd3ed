import { arrowsOf, standIn, statesIn, type Branch, type Choice, type State } from './chart.js';

/** For fewer branches than this, looking elsewhere costs the reader more than the repeats do. */
const FEWEST_SHARED = 4;

export const EITHER = new Intl.ListFormat('en-GB', { type: 'disjunction' });

/** Gathers sibling states that repeat each other into groups, which say once what they share. */
export function withGroups(state: State): State {
  const children = state.children.map(withGroups);
  // Parallel regions each take the event, which one line would not say.
  return { ...state, children: state.type === 'parallel' ? children : grouped(children) };
}

/** The widest group comes first, so that narrower ones can nest in it. */
function grouped(siblings: State[]): State[] {
  const candidates = siblings.filter(({ type }) => type !== 'group');
  const [members] = candidates
    .flatMap(({ choices }) => choices)
    .map((choice) => candidates.filter(({ choices }) => isAmong(choices, choice)))
    .filter((some) => some.length > 1 && worthSharing(some).flat().length >= FEWEST_SHARED)
    .toSorted((a, b) => b.length - a.length);
  if (!members) return siblings;
  const group = groupOf(members, worthSharing(members));
  const nested = { ...group, children: grouped(group.children) };
  const rest = siblings.filter((state) => state === members[0] || !members.includes(state));
  return grouped(rest.map((state) => (state === members[0] ? nested : state)));
}

function groupOf(members: State[], shared: Choice[]): State {
  return standIn({
    id: members.map(({ id }) => id).join(' or '),
    name: `In ${EITHER.format(members.map(({ name }) => name))}`,
    type: 'group',
    children: members.map((member) => ({
      ...member,
      choices: member.choices.filter((choice) => !isAmong(shared, choice)),
    })),
    choices: shared,
  });
}

/** Shared arrows need a box round the members, which must earn its room by leaving fewer arrows. */
function worthSharing(members: State[]): Choice[] {
  const common = commonTo(members);
  const savesArrows = arrowCount([groupOf(members, common)]) < arrowCount(members);
  return savesArrows ? common : common.filter((choice) => choice.every(({ target }) => !target));
}

/** A way from one member to another is left where it is, so that it stays an arrow. */
function commonTo(members: State[]): Choice[] {
  const inside = new Set<string | undefined>(members.flatMap(statesIn).map(({ id }) => id));
  return (members[0]?.choices ?? []).filter(
    (choice) =>
      members.every(({ choices }) => isAmong(choices, choice)) &&
      choice.every((branch) => !inside.has(branch.target) && !isTiedToItsState(branch)),
  );
}

/** On a group these would mean something else: a move between its members neither enters nor leaves it. */
const isTiedToItsState = ({ triggers, restarts }: Branch) =>
  restarts || triggers.some((trigger) => /^(entry|exit|done|after .*)$/.test(trigger));

const arrowCount = (states: State[]) => states.flatMap(statesIn).flatMap(arrowsOf).length;

const isAmong = (choices: Choice[], choice: Choice) =>
  choices.some((each) => JSON.stringify(each) === JSON.stringify(choice));
