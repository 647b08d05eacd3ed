import { statesTagged } from '../engine/actor-kind.js';
import { link, type Link } from '../engine/link.js';
import { agentSessionKind } from '../prompts/agent-session-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';

const OPEN_STATES = statesTagged(promptKind.machine, 'open');

export const sessionLinks: Link[] = [
  link(agentSessionKind, 'withdrawn', async ({ prompts, reason }, _, tx) => {
    for (const id of prompts) {
      const prompt = await tx.get(promptKind, id);
      if (prompt) await tx.send(prompt, { type: 'cancel', reason });
    }
  }),

  link(agentSessionKind, 'left', async ({ reason }, { snapshot }, tx) => {
    for (const prompt of await tx.find(promptKind, { session: snapshot.context.name, states: OPEN_STATES }))
      await tx.sendTo(prompt, { type: 'cancel', reason });
  }),
];
