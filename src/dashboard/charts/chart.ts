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
