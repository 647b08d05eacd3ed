// What only version 7 of the AI SDK has. Nothing here runs.
import { generateText, tool, type LanguageModel } from 'ai';
import type { Session } from 'handraise';
import { guardTools } from 'handraise/ai-sdk';
import * as z from 'zod';

declare const session: Session;
declare const model: LanguageModel;

const refund = tool({
  inputSchema: z.object({ order: z.number() }),
  contextSchema: z.object({ shop: z.string() }),
  execute: (_, { context }) => context.shop,
});
const tools = guardTools({ refund }, { session });

await generateText({ model, tools, prompt: '', toolsContext: { refund: { shop: 'north' } } });

// @ts-expect-error -- the tool's context keeps its type
await generateText({ model, tools, prompt: '', toolsContext: { refund: { shop: 1 } } });
