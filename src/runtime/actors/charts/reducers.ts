import {
  enqueueActions,
  setup,
  type ActorLogic,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type Snapshot,
} from 'xstate';
import { inertScope } from '../../engine/step.js';

/** The context of the machine that stands for a reducer. */
interface Held {
  snapshot: Snapshot<unknown>;
}

const types: { context?: Held; events?: AnyEventObject; input?: unknown } = {};

/** A machine that holds the snapshot of `fromTransition` logic, or of any other that has no `start`. */
export function asMachine(logic: ActorLogic<Snapshot<unknown>, AnyEventObject, unknown>): AnyStateMachine {
  return setup({ types }).createMachine({
    id: 'reducer',
    context: ({ input, self }) => ({
      snapshot: logic.getInitialSnapshot(
        inertScope(() => {}, self),
        input,
      ),
    }),
    initial: 'active',
    states: {
      active: {
        always: { guard: ({ context }) => context.snapshot.status === 'done', target: 'done' },
        on: {
          '*': {
            actions: enqueueActions(({ context, event, self, enqueue }) => {
              const scope = { ...inertScope(() => {}, self), emit: enqueue.emit };
              const snapshot = logic.transition(context.snapshot, event, scope);
              if (snapshot.status === 'error') throw snapshot.error;
              enqueue.assign({ snapshot });
            }),
          },
        },
      },
      done: { type: 'final' },
    },
    output: ({ context }) => context.snapshot.output,
  });
}

/** The snapshot that a user expects: a reducer's own, and not that of the machine around it. */
export function shownAs(
  { isReducer }: { isReducer: boolean },
  snapshot: AnyMachineSnapshot,
): Snapshot<unknown> {
  if (!isReducer) return snapshot;
  const held: { context: Held; status: string; error: unknown } = snapshot;
  const { context, status, error } = held;
  return Object.assign({}, context.snapshot, { status, error });
}
