import { assertEvent, assign, setup, type SnapshotFrom } from 'xstate';
import { replyIdOf, type Message, type Transcript } from './messages';

/** The model has this long to reply. */
export const REPLY_LIMIT_MS = 50_000;
const MOST_MESSAGES = 200;

interface Context {
  messages: Message[];
  /** The request that may call the model, and the message that it answers. */
  turn?: { requestId: string; messageId: string };
}

type Event =
  | { type: 'asked'; requestId: string; message: Message }
  | { type: 'replied'; requestId: string; message: Message }
  | { type: 'replyFailed'; requestId: string }
  | { type: 'noticed'; message: Message };

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- XState reads only the type of this
const types = {} as { context: Context; events: Event };

/** One customer's chat. It is a stored actor, so every instance sees the same one, and it needs no table. */
export const chatMachine = setup({
  types,
  guards: {
    needsReply: ({ context: { messages, turn }, event }) => {
      assertEvent(event, 'asked');
      const { id } = event.message;
      return turn?.messageId !== id && !messages.some((message) => message.id === replyIdOf(id));
    },
    endsTurn: ({ context, event }) => 'requestId' in event && event.requestId === context.turn?.requestId,
  },
  actions: {
    // By its id, so that a message which comes twice is kept once.
    keepMessage: assign(({ context, event }) => {
      assertEvent(event, ['asked', 'replied', 'noticed']);
      const others = context.messages.filter(({ id }) => id !== event.message.id);
      return { messages: [...others, event.message].slice(-MOST_MESSAGES) };
    }),
    beginTurn: assign(({ event }) => {
      assertEvent(event, 'asked');
      return { turn: { requestId: event.requestId, messageId: event.message.id } };
    }),
    endTurn: assign({ turn: undefined }),
  },
  delays: { replyOverdue: REPLY_LIMIT_MS + 10_000 },
}).createMachine({
  id: 'chat',
  context: { messages: [] },
  initial: 'idle',
  on: {
    asked: { guard: 'needsReply', actions: 'keepMessage', target: '.replying' },
    replied: { actions: 'keepMessage' },
    noticed: { actions: 'keepMessage' },
  },
  states: {
    idle: {},
    replying: {
      description: 'One request is calling the model. If its instance dies, the turn ends by itself.',
      entry: 'beginTurn',
      exit: 'endTurn',
      on: {
        replied: { guard: 'endsTurn', actions: 'keepMessage', target: 'idle' },
        replyFailed: { guard: 'endsTurn', target: 'idle' },
      },
      after: { replyOverdue: 'idle' },
    },
  },
});

export const transcriptOf = (chat: SnapshotFrom<typeof chatMachine>): Transcript => ({
  messages: chat.context.messages,
  isReplying: chat.matches('replying'),
});
