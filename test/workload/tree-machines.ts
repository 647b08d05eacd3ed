import {
  assign,
  createMachine,
  enqueueActions,
  fromCallback,
  fromPromise,
  sendTo,
  setup,
  spawnChild,
} from 'xstate';
import { currentCall } from '../../src/base/scope.js';
import { fromGuard, fromPrompt } from '../../src/runtime/actors/invoked/request-logic.js';
import { STUMBLE } from './agent.js';
import { runCall } from './calls.js';

const PINGS = [1, 2, 3];
/** Longer than any run. */
const FOR_EVER_MS = 365 * 24 * 3600_000;

/** Every message has its sender's name and its number, and its receiver keeps the numbers as they come. */
const hear = (stumbles) =>
  assign(({ context: { heard }, event: { from, number, isFromOutside } }) => {
    if (!isFromOutside && stumbles()) throw new Error(STUMBLE);
    return { heard: { ...heard, [from]: [...(heard[from] ?? []), number] } };
  });

/** It never ends, so it must have every message that was ever sent to it. */
export const ledgerMachine = (stumbles) =>
  createMachine({ id: 'ledger', context: { heard: {} }, on: { note: { actions: hear(stumbles) } } });

const stepOf = ({ plan, place }) => plan[place];
/** Names one entry of a state, and the child that it starts. */
const entryOf = ({ name, entries }) => `${name}/${entries}`;
const forChild = ({ context }) => ({
  name: entryOf(context),
  plan: stepOf(context).plan,
  ledger: context.ledger,
});

function logicOf(agent, roll) {
  const draft = fromPromise(async ({ input: { entry, beats, fails, heedsSignal }, signal }) => {
    const deed = agent.begin('activity', entry, { key: currentCall().id });
    const isAborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    void isAborted.then(() => deed.end());
    await (beats === undefined ? isAborted : agent.pause(beats, heedsSignal ? signal : undefined));
    deed.end({ value: deed.id });
    if (fails) throw Object.assign(new Error('It failed.'), { code: entry });
    return { entry, value: deed.id };
  });

  const listen = fromCallback(({ input: { entry }, receive, sendBack }) => {
    const deed = agent.begin('activity', entry, { key: currentCall().id });
    receive(({ number }) => sendBack({ type: 'note', from: entry, number }));
    return () => deed.end();
  });

  const pay = fromGuard(async (input, context) => {
    const { meta, tool } = await agent.insist(() => agent.hr.prompts.get(context.id));
    return runCall(agent, roll, { call: meta.call, tool }, input, context);
  });

  return { draft, listen, pay, ask: fromPrompt() };
}

/**
 * Goes through the plan that it is given, a step at a time, and keeps every result with the entry that took it. A
 * step that is late is entered once more, and then skipped. It reports each entry to the ledger and to its parent.
 */
export function treeMachine(agent, roll, stumbles) {
  const { beatMs, input } = agent.terms;
  const keep = (resultOf) => ({
    target: '#tree.choosing',
    actions: [
      ({ context }) => agent.begin('take', entryOf(context)).end(),
      assign(({ context, event }) => ({
        results: [...context.results, { takenBy: entryOf(context), ...resultOf({ context, event }) }],
      })),
      'moveOn',
    ],
  });
  const invoking = (src, inputOf, resultOf) => ({
    invoke: {
      id: src,
      src,
      input: inputOf,
      onDone: keep(({ event }) => resultOf(event.output)),
      onError: keep(({ event: { error } }) => ({
        error: error.message,
        entry: error.message === 'It failed.' ? error.code : undefined,
      })),
    },
  });
  const forActivity = ({ context }) => {
    const { beats, ...step } = stepOf(context);
    return { entry: entryOf(context), ...step, beats: context.isLate ? (beats ?? 0) : beats };
  };
  const notes = (to, numbers, from) =>
    numbers.map((number) => sendTo(to, ({ context }) => ({ type: 'note', from: from(context), number })));

  const machine = setup({
    actors: logicOf(agent, roll),
    delays: { patience: ({ context }) => stepOf(context).patience * beatMs || FOR_EVER_MS },
    actions: {
      moveOn: assign({ place: ({ context }) => context.place + 1, isLate: false }),
      report: enqueueActions(({ context: { name, entries, ledger }, enqueue }) => {
        const note = { type: 'note', from: name, number: entries + 1 };
        enqueue.assign({ entries: note.number });
        enqueue.sendTo(ledger, note);
        if (name.includes('/')) enqueue.sendParent(note);
      }),
    },
  }).createMachine({
    id: 'tree',
    context: ({ input: given }) => ({ ...given, place: 0, entries: 0, heard: {}, results: [] }),
    initial: 'choosing',
    on: { note: { actions: hear(stumbles) }, abandon: '.over' },
    output: ({ context: { name, entries } }) => ({ entry: name, sent: entries }),
    states: {
      choosing: {
        always: [
          { guard: ({ context }) => !stepOf(context), target: 'over' },
          ...['draft', 'listen', 'ask', 'pay', 'delegate', 'fork'].map((verb) => ({
            guard: ({ context }) => stepOf(context).verb === verb,
            target: `busy.${verb}`,
          })),
        ],
      },
      busy: {
        entry: 'report',
        initial: 'draft',
        on: { again: 'choosing' },
        after: {
          patience: [
            { guard: ({ context }) => context.isLate, target: 'choosing', actions: 'moveOn' },
            { target: 'choosing', actions: assign({ isLate: true }) },
          ],
        },
        states: {
          draft: invoking('draft', forActivity, (output) => output),
          listen: {
            ...invoking('listen', forActivity),
            entry: notes('listen', PINGS, entryOf),
            always: {
              guard: ({ context }) => context.heard[entryOf(context)]?.includes(PINGS.at(-1)),
              ...keep(({ context }) => ({ entry: entryOf(context), sent: PINGS.length })),
            },
          },
          ask: invoking(
            'ask',
            ({ context }) => ({ title: entryOf(context), tool: stepOf(context).tool, input }),
            ({ id, status }) => ({ asked: id, status }),
          ),
          // Every entry of one step has the same input, and so they must all come to one call.
          pay: invoking(
            'pay',
            ({ context }) => ({
              tool: stepOf(context).tool,
              input,
              meta: { call: `${context.name} step ${context.place}` },
            }),
            ({ id, status, value }) => ({ called: id, status, value }),
          ),
          delegate: {
            ...invoking('branch', forChild, (output) => output),
            entry: notes('branch', [1, 2], ({ name }) => name),
          },
          // It goes on beside its parent, who stops it by ending.
          fork: {
            entry: spawnChild('branch', { id: ({ context }) => entryOf(context), input: forChild }),
            always: { target: '#tree.choosing', actions: 'moveOn' },
          },
        },
      },
      over: { type: 'final' },
    },
  });
  machine.implementations.actors.branch = machine;
  return machine;
}
