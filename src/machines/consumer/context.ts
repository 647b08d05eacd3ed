import * as z from 'zod';

const context = z.object({
  /** Each matching entry of the journal up to this `seq` is in a backlog, or has been handled. */
  cursor: z.int(),
});

export const parseConsumerContext = (stored: unknown) => context.parse(stored);
