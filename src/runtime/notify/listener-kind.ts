import { parseListenerContext } from '../../machines/listener/context.js';
import { listenerMachine } from '../../machines/listener/machine.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';

export type StoredListener = StoredActor<typeof listenerMachine>;

/** There is one for each bot. Its id is the platform's name, a colon, and the bot's own id. */
export const listenerKind: ActorKind<typeof listenerMachine> = {
  machine: listenerMachine,
  version: 1,
  checkContext: parseListenerContext,
  index: () => ({}),
  owners: ({ context: { holder } }) => (holder ? [holder] : []),
  annotate: (event) => ({ detail: { reason: event.type === 'fail' ? event.reason : undefined } }),
};
