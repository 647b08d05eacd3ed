import { open } from 'handraise';
import {
  assign,
  createActor,
  enqueueActions,
  fromPromise,
  setup,
  toPromise,
  type AnyActorLogic,
  type AnyStateMachine,
} from 'xstate';

const [home = '', runtime, width, widthBelow] = process.argv.slice(2);

/** Starts that many children at once, and is done when they all are. */
const parentOf = (child: AnyActorLogic, count: number): AnyStateMachine =>
  setup({ actors: { child } }).createMachine({
    id: 'parent',
    context: { left: count },
    initial: 'waiting',
    states: {
      waiting: {
        entry: enqueueActions(({ enqueue }) => {
          for (let n = 0; n < count; n++) enqueue.spawnChild('child', { id: `child-${n}` });
        }),
        on: { 'xstate.done.actor.*': { actions: assign({ left: ({ context }) => context.left - 1 }) } },
        always: { guard: ({ context }) => context.left === 0, target: 'done' },
      },
      done: { type: 'final' },
    },
  });

const leaf = fromPromise(async () => {});
const machine = parentOf(widthBelow ? parentOf(leaf, Number(widthBelow)) : leaf, Number(width));
const hr = await open({ home });

const start = performance.now();
await toPromise(runtime === 'stored' ? await hr.actors(machine).get('root') : createActor(machine).start());
console.log(JSON.stringify({ ms: performance.now() - start }));
await hr.close();
