import { fromGuard, fromQuestion, type GuardOutcome } from 'handraise';
import { assertEvent, fromPromise, raise, sendParent, setup, type AnyActorLogic } from 'xstate';
import type { ToolCall } from './model.js';
import { lookUp, refund } from './shop.js';

/** Only the agent at the top is given a real one, so a subagent cannot delegate in its turn. */
const noSubagent: AnyActorLogic = fromPromise(async () => 'Error: do that yourself.');

const types: { input?: ToolCall; context?: { call: ToolCall }; events?: ToolCall } = {};

/** One tool call, as a child of the agent. However it ends, the model gets a result to read. */
export const toolCall = setup({
  types,
  actors: {
    lookUp: fromPromise<string, { topic: string }>(({ input, signal }) => lookUp(input.topic, signal)),
    question: fromQuestion(),
    refund: fromGuard(refund),
    subagent: noSubagent,
  },
  actions: {
    report: sendParent(({ context: { call } }, text: string) => ({ type: 'result', call, text })),
  },
  delays: { lookUpTimeout: 2000 },
}).createMachine({
  context: ({ input }) => ({ call: input }),
  initial: 'choosing',
  states: {
    choosing: {
      entry: raise(({ context }) => context.call),
      on: { lookUp: 'lookingUp', delegate: 'delegating', ask: 'asking', refund: 'refunding' },
    },
    lookingUp: {
      description:
        'A kill runs the promise again, which is harmless for a read. The timeout aborts its signal.',
      invoke: {
        src: 'lookUp',
        input: ({ event }) => {
          assertEvent(event, 'lookUp');
          return { topic: event.topic };
        },
        onDone: { target: 'over', actions: { type: 'report', params: ({ event }) => event.output } },
        onError: { target: 'over', actions: { type: 'report', params: ({ event }) => String(event.error) } },
      },
      after: { lookUpTimeout: { target: 'over', actions: { type: 'report', params: 'Error: timed out' } } },
    },
    delegating: {
      description: 'The subagent is the same loop, with messages of its own. Only its last words come back.',
      invoke: {
        src: 'subagent',
        input: ({ event }: { event: ToolCall }) => {
          assertEvent(event, 'delegate');
          return { task: event.task };
        },
        onDone: {
          target: 'over',
          actions: { type: 'report', params: ({ event }) => String(event.output) },
        },
      },
    },
    asking: {
      description: 'No process needs to be alive while the human thinks.',
      invoke: {
        src: 'question',
        input: ({ event }) => {
          assertEvent(event, 'ask');
          return { title: event.question, choices: event.choices, expiresIn: '7d' };
        },
        onDone: {
          target: 'over',
          actions: {
            type: 'report',
            params: ({ event: { output } }) =>
              output.status === 'answered' ? output.answer : `Error: ${output.status}`,
          },
        },
        onError: { target: 'over', actions: { type: 'report', params: ({ event }) => String(event.error) } },
      },
    },
    refunding: {
      description:
        'It pays at most once. After a kill in mid-payment, it waits for a human to say what happened.',
      invoke: {
        src: 'refund',
        input: ({ event }) => {
          assertEvent(event, 'refund');
          const { order, method } = event;
          return {
            tool: 'refund',
            title: `Refund order ${order} by ${method}`,
            input: { order, method },
            expiresIn: '7d',
          };
        },
        onDone: { target: 'over', actions: { type: 'report', params: ({ event }) => textOf(event.output) } },
        onError: { target: 'over', actions: { type: 'report', params: ({ event }) => String(event.error) } },
      },
    },
    over: { type: 'final' },
  },
});

/** A refusal is a result like any other: the model reads the reason, and plans around it. */
function textOf(outcome: GuardOutcome<string>): string {
  if (outcome.status === 'succeeded') return outcome.value ?? 'Paid, but the receipt was lost.';
  if (outcome.status === 'failed') return String(outcome.error);
  return `Error: ${outcome.status}. ${outcome.reason ?? 'No reason given.'}`;
}
