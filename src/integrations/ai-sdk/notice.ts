import {
  asSchema,
  jsonSchema,
  type FlexibleSchema,
  type JSONValue,
  type Tool,
  type ToolResultPart,
} from 'ai';
import * as z from 'zod';
import type { GuardOutcome } from '../../index.js';
import { providerMessage, withProviderNote } from './provider-tools.js';

type ModelOutput = ToolResultPart['output'];

/**
 * What a guarded tool gives in place of its output when there is more to say. It is plain data, so that it
 * means the same after a trip through a chat UI.
 */
export interface ToolNotice<Output = unknown> {
  /** `pending`: it is deferred. `conflict`: an earlier call has its key from `request`, and another input. */
  handraise: GuardOutcome['status'] | 'conflict';
  /** With those two, the prompt that it waits on, or that of the earlier call. */
  promptId?: string;
  /** What the model is told. */
  message: string;
  /** The tool's own output, when it ran with an input that a human edited. */
  output?: Output;
  editedInput?: unknown;
}

const notice = z.object({ handraise: z.string(), message: z.string() });

const isNotice = (output: unknown): output is ToolNotice => notice.safeParse(output).success;

/** The tool's own `toModelOutput` sees only what the tool returned, with the input that it ran on. */
export function toModelOutputOf(tool: Tool<unknown, unknown>) {
  type Result = { toolCallId: string; input: unknown; output: unknown };
  const own = async (result: Result) => (await tool.toModelOutput?.(result)) ?? byDefault(result.output);

  return async (result: Result): Promise<ModelOutput> => {
    if (!isNotice(result.output)) return own(result);
    const { handraise: status, message, output, editedInput } = result.output;
    if (editedInput !== undefined) {
      const edited = await own({ ...result, input: editedInput, output });
      const isParsed = tool.type === 'provider' && tool.outputSchema && edited.type === 'json';
      return isParsed ? byDefault(withProviderNote(message, edited.value)) : withNote(message, edited);
    }
    const inProviderForm =
      tool.type === 'provider' && providerMessage(tool.id, message, status === 'succeeded');
    if (inProviderForm) return byDefault(inProviderForm);
    if (['succeeded', 'pending', 'conflict'].includes(status)) return { type: 'text', value: message };
    if (status === 'unknown' || status === 'failed') return { type: 'error-text', value: message };
    return { type: 'execution-denied', reason: message };
  };
}

function byDefault(output: unknown): ModelOutput {
  if (typeof output === 'string') return { type: 'text', value: output };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the SDK's own default takes any output for JSON
  return { type: 'json', value: (output ?? null) as JSONValue };
}

function withNote(note: string, output: ModelOutput): ModelOutput {
  if (output.type === 'content') return { ...output, value: [{ type: 'text', text: note }, ...output.value] };
  if (output.type === 'execution-denied') return { ...output, reason: `${note}\n${output.reason ?? ''}` };
  if (output.type === 'text' || output.type === 'error-text')
    return { ...output, value: `${note}\n${output.value}` };
  return { ...output, value: { note, result: output.value } };
}

/** `validateUIMessages` checks stored outputs against the tool's schema, and would refuse a notice. */
export function orNotice(outputSchema: FlexibleSchema<unknown>): FlexibleSchema<unknown> {
  const own = asSchema(outputSchema);
  return jsonSchema(() => own.jsonSchema, {
    validate: (value) => (isNotice(value) || !own.validate ? { success: true, value } : own.validate(value)),
  });
}
