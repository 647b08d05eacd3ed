import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';

/** Every transition that the chart declares, with a name such as `pending: approve #2 [isSafe] -> approved`. */
export function edgesOf(machine: AnyStateMachine): Map<AnyTransitionDefinition, string> {
  const lists = statesWithin(machine.root).flatMap((state) => [
    ...state.transitions.values(),
    state.always ?? [],
  ]);
  return new Map(
    lists.flatMap((branches) =>
      branches.map((edge, i) => [edge, nameOf(edge, branches.length > 1 ? `#${i + 1}` : '')] as const),
    ),
  );
}

/** The state and all that lie within it. */
export function statesWithin(state: AnyStateNode): AnyStateNode[] {
  return [state, ...Object.values(state.states).flatMap(statesWithin)];
}

export const triggerOf = ({ type }: { type: string }): string =>
  type.replace(/^xstate\.after\.([^.]+).*/, 'after $1') || 'always';

function nameOf({ source, eventType, guard, target }: AnyTransitionDefinition, branch: string): string {
  const guardName = typeof guard === 'object' ? guard.type : typeof guard === 'string' && guard;
  return [
    `${pathOf(source)}:`,
    triggerOf({ type: String(eventType) }),
    branch,
    guardName && `[${guardName}]`,
    target && `-> ${target.map(pathOf).join(' & ')}`,
  ]
    .filter(Boolean)
    .join(' ');
}

const pathOf = ({ path, id }: AnyStateNode) => path.join('.') || id;
