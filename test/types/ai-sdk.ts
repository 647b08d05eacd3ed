// Checked against the built package, with version 6 of the SDK and again with 7. Nothing here runs.
import {
  generateText,
  tool,
  type InferToolInput,
  type InferUITools,
  type LanguageModel,
  type ModelMessage,
} from 'ai';
import type { Session } from 'handraise';
import { guardTools, prepareResume, type ToolNotice } from 'handraise/ai-sdk';
import { expectTypeOf } from 'vitest';
import * as z from 'zod';

declare const session: Session;
declare const model: LanguageModel;

const inputSchema = z.object({ order: z.number() });
const tools = guardTools(
  {
    refund: tool({ inputSchema, execute: async ({ order }) => ({ refunded: order }) }),
    track: tool({
      inputSchema,
      async *execute() {
        yield 'On its way.';
      },
    }),
    confirm: tool({ inputSchema }),
  },
  { session, mode: 'suspend' },
);

type Refunded = { refunded: number };
expectTypeOf<InferToolInput<typeof tools.refund>>().toEqualTypeOf<{ order: number }>();
expectTypeOf<InferToolInput<typeof tools.confirm>>().toEqualTypeOf<{ order: number }>();
expectTypeOf<InferUITools<typeof tools>['track']['output']>().toEqualTypeOf<string | ToolNotice<string>>();

const { staticToolResults } = await generateText({ model, tools, prompt: '', activeTools: ['refund'] });
for (const result of staticToolResults) {
  if (result.toolName !== 'refund') continue;
  expectTypeOf(result.output).toEqualTypeOf<Refunded | ToolNotice<Refunded>>();
  if (!('handraise' in result.output)) expectTypeOf(result.output).toEqualTypeOf<Refunded>();
}

expectTypeOf(await prepareResume([], tools)).toEqualTypeOf<ModelMessage[] | undefined>();

// @ts-expect-error -- there is no such tool
await generateText({ model, tools, prompt: '', activeTools: ['wire'] });
