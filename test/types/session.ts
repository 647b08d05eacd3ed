// Checked by `npm run typecheck:extras`, against the built package. Nothing here runs.
import type { GuardOutcome, Session } from 'handraise';
import { expectTypeOf } from 'vitest';

declare const session: Session;
declare const signal: AbortSignal | undefined;

const guarded = await session.guard(
  { tool: 'read', input: { path: 'a' }, key: 1, signal },
  async ({ path }) => path.length,
);
if (guarded.status === 'succeeded' && guarded.valueKept !== false)
  expectTypeOf(guarded.value).toEqualTypeOf<number>();

// @ts-expect-error -- a guarded call needs a key, or null
await session.guard({ tool: 'read' }, () => 1);

const [read, shell] = await session.guardAll([
  { tool: 'read', input: { path: 'a' }, key: 1, run: ({ path }) => path.length },
  {
    tool: 'shell',
    input: { command: 'ls' },
    key: 2,
    run: async ({ command }: { command: string }) => command,
  },
]);
expectTypeOf(read).toEqualTypeOf<GuardOutcome<unknown, { path: string }>>();
expectTypeOf(shell.editedInput).toEqualTypeOf<{ command: string } | undefined>();

const batch = await session.guardAll(
  ['a', 'b'].map((path) => ({
    tool: 'read',
    input: { path },
    key: path,
    run: (input: { path: string }) => input.path,
  })),
);
expectTypeOf(batch).toEqualTypeOf<GuardOutcome<unknown, { path: string }>[]>();

const reply = await session.question({ title: 'Where?', choices: ['eu', 'us'] });
if (reply.status === 'answered') expectTypeOf(reply.answer).toEqualTypeOf<'eu' | 'us'>();
