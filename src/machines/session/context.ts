import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';

const context = z.lazy(() => {
  const wait = z.object({
    /** One request of the agent's. It has an entry for each of its prompts. */
    id: z.string(),
    /** `terminal` is a dialog that only the agent's own terminal can answer, and so has no prompt. */
    for: z.enum(['permission', 'answer', 'reply', 'terminal']),
    prompt: z.string().optional(),
    /** A subagent's request can outlast the turn that started it. */
    isSubagents: z.boolean().optional(),
  });

  return z.object({
    /** The session that its prompts are asked in. It never changes, so that its grants go on holding. */
    name: z.string(),
    agent: z.string(),
    project: z.string(),
    branch: z.string().optional(),
    owner: ownerSchema,
    isInTurn: z.boolean(),
    waits: z.array(wait),
    lastWords: z.string().optional(),
    heardAt: z.number(),
  });
});

export const parseSessionContext = (stored: unknown) => context.parse(stored);
