import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { z } from 'zod';
import { referenceTo, spellOut } from './reference.js';

/** A state as plain data. The root state is the whole chart. */
export interface State {
  id: string;
  name: string;
  type: AnyStateNode['type'];
  finished: boolean;
  description?: string;
  tags: string[];
  /** The id of the child that it starts in. */
  initial?: string;
  children: State[];
  /** What it does without moving: targetless transitions, and entry and exit actions. */
  reactions: Branch[];
  arrows: Arrow[];
}

/** Every way from one state to one other. */
export interface Arrow {
  source: string;
  target: string;
  branches: Branch[];
}

/** One transition, or several that differ only in their trigger. */
export interface Branch {
  triggers: string[];
  /** Its turn, from 1, when its trigger has several branches. */
  order?: number;
  guard?: string;
  reenters?: boolean;
  actions: string[];
  receipt?: string;
  description?: string;
}

export function chartOf(node: AnyStateNode): State {
  const moves = joinAlike([...node.transitions.values(), node.always ?? []].map(movesOf));
  const branchesTo = (target?: string) =>
    moves.filter((move) => move.target === target).map(({ branch }) => branch);
  const targets = new Set(moves.flatMap(({ target }) => target ?? []));
  return {
    id: node.id,
    name: node.key,
    type: node.type,
    finished: node.type === 'final' || node.tags.includes('finished'),
    description: node.description,
    tags: node.tags.filter((tag) => tag !== 'finished'),
    initial: node.type === 'compound' ? node.initial.target[0]?.id : undefined,
    children: Object.values(node.states).map(chartOf),
    reactions: [...onCrossing(node, 'entry'), ...branchesTo(undefined), ...onCrossing(node, 'exit')],
    arrows: [...targets].map((target) => ({ source: node.id, target, branches: branchesTo(target) })),
  };
}

/** The state and all that it holds, parents first. */
export function statesIn(state: State): State[] {
  return [state, ...state.children.flatMap(statesIn)];
}

interface Move {
  target?: string;
  branch: Branch;
}

function movesOf(alternatives: AnyTransitionDefinition[]): Move[] {
  const isChoice = alternatives.length > 1;
  return alternatives.flatMap((transition, index) => {
    const otherwise = isChoice ? 'else' : undefined;
    const branch = (): Branch => ({
      triggers: [triggerOf(transition)],
      order: isChoice ? index + 1 : undefined,
      guard: transition.guard ? spellOut(referenceTo(transition.guard)) : otherwise,
      description: transition.description,
      reenters: transition.reenter,
      ...effectsOf(transition.target ? withoutAssigns(transition) : transition.actions),
    });
    return transition.target?.map(({ id }) => ({ target: id, branch: branch() })) ?? [{ branch: branch() }];
  });
}

function triggerOf(transition: AnyTransitionDefinition): string {
  if ('delay' in transition) {
    const { delay } = transition;
    return typeof delay === 'number' ? `after ${delay} ms` : `after ${String(delay)}`;
  }
  const event = String(transition.eventType);
  if (event.startsWith('xstate.done.state.')) return 'done';
  return event || 'always';
}

/** Reads the config, because the node's own lists also hold what XState adds to run `after`. */
function onCrossing(node: AnyStateNode, trigger: 'entry' | 'exit'): Branch[] {
  const actions = [node.config[trigger] ?? []].flat();
  return actions.length > 0 ? [{ triggers: [trigger], ...effectsOf(actions) }] : [];
}

/** On an arrow the target tells the story, and what is noted in the context on the way is clutter. */
function withoutAssigns({ actions, source }: AnyTransitionDefinition): unknown[] {
  const implementations: Record<string, unknown> = source.machine.implementations.actions;
  return actions.filter((action) => {
    const implementation = implementations[referenceTo(action).type] ?? action;
    return referenceTo(implementation).type !== 'assign';
  });
}

const receiptParams = z.object({ status: z.string() });

function effectsOf(actions: readonly unknown[]): Pick<Branch, 'actions' | 'receipt'> {
  const references = actions.map(referenceTo);
  const receipt = references.find(({ type }) => type === 'receipt');
  return {
    actions: references.filter((each) => each !== receipt).map(({ type }) => type),
    receipt: receipt && (receiptParams.safeParse(receipt.params).data?.status ?? '…'),
  };
}

/** Triggers share their lines only if all their branches agree, so that the order stays readable. */
function joinAlike(choices: Move[][]): Move[] {
  const joined = new Map<string, Move[]>();
  for (const moves of choices) {
    const key = JSON.stringify(moves, (field, value: unknown) => (field === 'triggers' ? undefined : value));
    const earlier = joined.get(key);
    if (earlier)
      earlier.forEach(({ branch }, i) => branch.triggers.push(...(moves[i]?.branch.triggers ?? [])));
    else joined.set(key, moves);
  }
  return [...joined.values()].flat();
}
