// The agent's whole loop. Nothing here saves, loads or resumes anything: `hr.actors` stores each step.
import { assign, enqueueActions, fromPromise, setup, stopChild } from 'xstate';
import type { Message, Reply, ToolCall } from './model.js';
import { scriptedModel } from './scripted-model.js';
import { toolCall } from './tool-call.js';

const MODEL_TRIES = 5;

interface Context {
  messages: Message[];
  /** The tool calls that have yet to report. */
  openCalls: number;
  /** How often in a row the model has failed. */
  failures: number;
}

const types: {
  input?: { task: string };
  context?: Context;
  events?: { type: 'result'; call: ToolCall; text: string };
  output?: string;
} = {};

const loop = setup({
  types,
  actors: {
    model: fromPromise<Reply, Message[]>(({ input, signal }) => scriptedModel(input, signal)),
    toolCall,
  },
  actions: {
    keepReply: assign(({ context }, reply: Reply) => ({
      messages: [...context.messages, reply],
      failures: 0,
    })),
    startCalls: enqueueActions(({ enqueue }, calls: ToolCall[]) => {
      for (const call of calls) enqueue.spawnChild('toolCall', { id: call.id, input: call });
      enqueue.assign({ openCalls: calls.length });
    }),
    keepResult: assign(({ context, event: { call, text } }) => ({
      messages: [...context.messages, { role: 'tool' as const, call, text }],
      openCalls: context.openCalls - 1,
    })),
    endCall: stopChild(({ event }) => event.call.id),
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
  },
  guards: {
    callsTools: (_, reply: Reply) => reply.calls.length > 0,
    allHaveReported: ({ context }) => context.openCalls === 0,
    isOutOfTries: ({ context }) => context.failures >= MODEL_TRIES,
  },
  delays: {
    modelTimeout: 60_000,
    backOff: ({ context }) => 250 * 2 ** context.failures,
  },
}).createMachine({
  id: 'agent',
  context: ({ input }) => ({ messages: [{ role: 'user', text: input.task }], openCalls: 0, failures: 0 }),
  initial: 'thinking',
  states: {
    thinking: {
      description: 'A kill asks the model again. Once a reply is stored, it is never asked for again.',
      invoke: {
        src: 'model',
        input: ({ context }) => context.messages,
        onDone: [
          {
            guard: { type: 'callsTools', params: ({ event }) => event.output },
            actions: [
              { type: 'keepReply', params: ({ event }) => event.output },
              { type: 'startCalls', params: ({ event }) => event.output.calls },
            ],
            target: 'acting',
          },
          { actions: { type: 'keepReply', params: ({ event }) => event.output }, target: 'finished' },
        ],
        onError: 'backingOff',
      },
      after: { modelTimeout: 'backingOff' },
    },
    backingOff: {
      entry: 'countFailure',
      always: { guard: 'isOutOfTries', target: 'gaveUp' },
      after: { backOff: 'thinking' },
    },
    acting: {
      description: 'Each call of the reply is a child, and they all run at once.',
      on: { result: { actions: ['keepResult', 'endCall'] } },
      always: { guard: 'allHaveReported', target: 'thinking' },
    },
    finished: { type: 'final' },
    gaveUp: { type: 'final' },
  },
  output: ({ context: { messages, failures } }) =>
    failures > 0 ? 'Error: the model did not answer.' : (messages.at(-1)?.text ?? ''),
});

/** The loop, with the same loop for a subagent. */
export const agent = loop.provide({ actors: { toolCall: toolCall.provide({ actors: { subagent: loop } }) } });
