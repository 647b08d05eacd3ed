// Checked by `npm run typecheck:extras`, against the built package. Nothing here runs.
import { Agent, run, RunState, tool, webSearchTool, type RunContext } from '@openai/agents';
import type { Session } from 'handraise';
import { guardTools, prepareResume } from 'handraise/openai-agents';
import { expectTypeOf } from 'vitest';
import * as z from 'zod';

declare const session: Session;
type Shop = { messageId: string };

const refund = tool({
  name: 'refund',
  description: '',
  parameters: z.object({ order: z.number() }),
  execute: ({ order }, _context?: RunContext<Shop>) => order,
});
const search = webSearchTool();

const tools = guardTools([refund, search], {
  session,
  turn: ({ context }: RunContext<Shop>) => context.messageId,
});
expectTypeOf(tools).toEqualTypeOf<[typeof refund, typeof search]>();
expectTypeOf(guardTools([refund], { session, turn: 1 })).toEqualTypeOf<[typeof refund]>();

const track = tool({ name: 'track', description: '', parameters: z.object({}), execute: () => '' });
const mixed = guardTools([track, refund], { session, turn: ({ context }) => context.messageId });
expectTypeOf(mixed).toEqualTypeOf<[typeof track, typeof refund]>();
guardTools([track], { session, turn: ({ context }: RunContext<Shop>) => context.messageId });

const agent = new Agent<Shop>({ name: 'clerk', tools });
const state = await prepareResume(await RunState.fromString<Shop, typeof agent>(agent, ''));
if (state) await run(agent, state);

// @ts-expect-error -- nothing else tells one run from another
guardTools([refund], { session });
