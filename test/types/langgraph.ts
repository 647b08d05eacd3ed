// Checked by `npm run typecheck:extras`, against the built package. Nothing here runs.
import { tool } from '@langchain/core/tools';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import type { Handraise } from 'handraise';
import { guardTools } from 'handraise/langgraph';
import { expectTypeOf } from 'vitest';
import * as z from 'zod';

declare const hr: Handraise;

const refund = tool(({ order }) => order, { name: 'refund', schema: z.object({ order: z.number() }) });
const track = tool((parcel) => parcel, { name: 'track', schema: z.string() });

const tools = guardTools([refund, track], {
  session: ({ configurable }) => hr.session(configurable?.thread_id),
});
expectTypeOf(tools).toEqualTypeOf<[typeof refund, typeof track]>();
expectTypeOf(new ToolNode(tools)).toExtend<ToolNode>();

// @ts-expect-error -- an order is a number
await tools[0].invoke({ order: '17' });
