import { parseSessionContext } from '../../machines/session/context.js';
import { sessionMachine } from '../../machines/session/machine.js';
import type { ActorKind } from '../engine/actor-kind.js';

/** It lies with the prompts because whoever lists those must first find out which agents have died. */
export const agentSessionKind: ActorKind<typeof sessionMachine> = {
  machine: sessionMachine,
  version: 1,
  checkContext: parseSessionContext,
  index: ({ context }) => ({ session: context.name }),
  owners: ({ context }) => [context.owner],
  annotate: (event) => ({
    detail: event.type === 'waitBegan' ? { for: event.wait.for, prompt: event.wait.prompt } : {},
  }),
};
