import { ToolMessage } from '@langchain/core/messages';
import { Command, isCommand, MemorySaver } from '@langchain/langgraph';
import * as z from 'zod';

const commandFields = z.object({ update: z.any(), goto: z.any(), graph: z.string().optional() });
const stored = z.object({ command: commandFields.optional(), output: z.unknown().optional() });
const channelsUpdate = z.record(z.string(), z.unknown());
const toolMessage = z.looseObject({
  tool_call_id: z.string(),
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]),
});

/** OpenAI reads the whole content of such a message as an image's address. */
const screenshot = z.object({ additional_kwargs: z.object({ type: z.literal('computer_call_output') }) });

/** A tool gives a message or a command, and neither is JSON. They are kept as a checkpoint would keep them. */
export async function packOutput(output: unknown): Promise<unknown> {
  try {
    const fields = isCommand(output) ? { command: commandFields.parse(output) } : { output };
    const [, bytes] = await new MemorySaver().serde.dumpsTyped(fields);
    return Buffer.from(bytes).toString();
  } catch (error) {
    // The tool has succeeded all the same. An error is not JSON, so the guard records a value that was not kept.
    return error;
  }
}

export async function unpackOutput(packed: unknown): Promise<unknown> {
  const { command, output } = stored.parse(await new MemorySaver().serde.loadsTyped('json', String(packed)));
  return command ? new Command(command) : output;
}

/** Puts a note before what the model will read. A call with no id gets the tool's bare output, and no message. */
export function withNote(note: string, output: unknown, callId: string | undefined): unknown {
  if (isCommand(output)) {
    const noted = (value: unknown) => noteMessages(note, value, callId);
    const channels = channelsUpdate.safeParse(output.update).data;
    const update = channels
      ? Object.fromEntries(Object.entries(channels).map(([name, value]) => [name, noted(value)]))
      : noted(output.update);
    return new Command(commandFields.parse({ update, goto: output.goto, graph: output.graph }));
  }
  if (callId !== undefined) return noteMessages(note, output, callId);
  return typeof output === 'string' ? `${note}\n${output}` : { note, result: output };
}

/** A command may hold the call's message in any channel, alone or in a list, as an instance or as plain data. */
function noteMessages(note: string, value: unknown, callId: string | undefined): unknown {
  if (Array.isArray(value)) return value.map((item) => noteMessages(note, item, callId));
  const message = toolMessage.safeParse(value).data;
  if (!message || message.tool_call_id !== callId) return value;
  if (screenshot.safeParse(value).success) return value;
  const { content } = message;
  const noted =
    typeof content === 'string' ? `${note}\n${content}` : [{ type: 'text', text: note }, ...content];
  if (!ToolMessage.isInstance(value)) return { ...message, content: noted };
  const { id, name, status, metadata, tool_call_id, additional_kwargs } = value;
  const artifact: unknown = value.artifact;
  return new ToolMessage({
    id,
    name,
    status,
    metadata,
    artifact,
    tool_call_id,
    additional_kwargs,
    content: noted,
  });
}
