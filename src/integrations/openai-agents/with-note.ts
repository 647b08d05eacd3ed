import * as z from 'zod';

const richPart = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), image: z.unknown().refine(Boolean) }),
  z.object({ type: z.literal('file'), file: z.unknown().refine(Boolean) }),
]);

/** Puts a note before a tool's output, in a form that leaves images and files what they are. */
export function withNote(note: string, output: unknown): unknown {
  if (typeof output === 'string') return `${note}\n${output}`;
  const parts: unknown[] = [output].flat();
  const isRich = parts.length > 0 && parts.every((part) => richPart.safeParse(part).success);
  return isRich ? [{ type: 'text', text: note }, ...parts] : { note, result: output };
}
