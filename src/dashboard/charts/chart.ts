import type { AnyStateNode } from 'xstate';

/** A state as plain data. The root state is the whole chart. */
export interface State {
  id: string;
  name: string;
  /** A `group` is no state of the machine: it stands for what its children have in common. */
  type: AnyStateNode['type'] | 'group';
  isRoot?: boolean;
  finished: boolean;
  description?: string;
  tags: string[];
  /** The id of the child that it starts in. */
  initial?: string;
  children: State[];
  /** How many children it has, shown or not, in a chart whose states open and close. */
  folds?: number;
  choices: Choice[];
}

/** All that a state does on one trigger, in the order that it is tried. */
export type Choice = Branch[];

/** One transition, or several that differ only in their trigger. Entry and exit count as triggers. */
export interface Branch {
  triggers: string[];
  /** Its turn, from 1, when its trigger has several branches. */
  order?: number;
  guard?: string;
  target?: string;
  /** It leaves its state and enters it again. */
  restarts?: boolean;
  actions: string[];
  receipt?: string;
  description?: string;
}

/** The state and all that it holds, parents first. */
export function statesIn(state: State): State[] {
  return [state, ...state.children.flatMap(statesIn)];
}

/** A box for the drawing's sake, which the machine does not have. */
export function standIn(parts: Pick<State, 'id' | 'name'> & Partial<State>): State {
  return { type: 'atomic', finished: false, tags: [], children: [], choices: [], ...parts };
}

/** Every way from one state to one other. */
export interface Arrow {
  source: string;
  target: string;
  branches: Branch[];
}

/** A branch that is written inside its state. `into` names the inner state that it leads to. */
export type Reaction = Branch & { into?: string };

/** The ways out of a state. */
export function arrowsOf(state: State): Arrow[] {
  const leaving = joinAlike(state.choices).filter((branch) => !innerTargetOf(branch, state));
  return [...new Set(leaving.flatMap(({ target }) => target ?? []))].map((target) => ({
    source: state.id,
    target,
    branches: leaving.filter((branch) => branch.target === target),
  }));
}

/** What a state does without being left behind. As arrows, these would loop or cut through its text. */
export function reactionsOf(state: State): Reaction[] {
  return joinAlike(state.choices)
    .map((branch) => ({ ...branch, into: innerTargetOf(branch, state)?.name }))
    .filter(({ target, into }) => target === undefined || into !== undefined);
}

// The root has no box to write in, and a state that only it leads to would look unreachable.
const innerTargetOf = ({ target }: Branch, state: State) =>
  state.isRoot ? undefined : statesIn(state).find(({ id }) => id === target);

/** Triggers share their lines only if all their branches agree, so that the order stays readable. */
function joinAlike(choices: Choice[]): Branch[] {
  const joined = new Map<string, Choice>();
  for (const choice of choices) {
    const key = JSON.stringify(choice.map((branch) => ({ ...branch, triggers: [] })));
    const earlier = joined.get(key)?.[0]?.triggers ?? [];
    joined.set(
      key,
      choice.map((branch) => ({ ...branch, triggers: [...earlier, ...branch.triggers] })),
    );
  }
  return [...joined.values()].flat();
}
