import * as z from 'zod';

export const schema = z.object({ euros: z.number().refine((euros) => euros !== 13, 'is unlucky') });

/** A call of the tool `pay`, as a model makes it. */
export const pay = (euros, id = 'call_0') => ({ id, input: { euros } });
