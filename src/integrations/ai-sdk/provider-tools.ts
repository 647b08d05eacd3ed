// Tools that a provider defines and this process runs. The provider reads their results in a form of its own.
import * as z from 'zod';
import { shellMessage, withShellNote } from '../tools/shell-output.js';

/** A message as the result of a tool whose calls must be answered in kind. Gives nothing for any other. */
export function providerMessage(toolId: string, text: string, succeeded: boolean): object | undefined {
  switch (toolId) {
    case 'openai.shell':
      return { output: shellMessage(text, succeeded ? 0 : 1) };
    case 'openai.local_shell':
      return { output: text };
    case 'openai.apply_patch':
      return { status: succeeded ? 'completed' : 'failed', output: text };
    default:
      return undefined;
  }
}

const shellResult = z.looseObject({
  output: z.array(
    z.looseObject({
      stdout: z.string(),
      stderr: z.string(),
      outcome: z.union([
        z.object({ type: z.literal('timeout') }),
        z.object({ type: z.literal('exit'), exitCode: z.number() }),
      ]),
    }),
  ),
});

const textResult = z.union([
  z.looseObject({ output: z.string() }),
  z.strictObject({ status: z.string(), output: z.undefined().optional() }),
]);

/** Puts a note into a result's own text. One that has none, such as a screenshot, stays as it is. */
export function withProviderNote(note: string, result: unknown): unknown {
  const shell = shellResult.safeParse(result).data;
  if (shell) return { ...shell, output: withShellNote(note, shell.output) };
  const text = textResult.safeParse(result).data;
  return text ? { ...text, output: `${note}\n${text.output ?? ''}` } : result;
}
