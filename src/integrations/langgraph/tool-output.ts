import { ToolMessage } from '@langchain/core/messages';
import { Command, isCommand, MemorySaver } from '@langchain/langgraph';
import * as z from 'zod';

const commandFields = z.object({ update: z.any(), goto: z.any(), graph: z.string().optional() });
const stored = z.object({
  command: commandFields.optional(),
  output: z.unknown().optional(),
  callId: z.string().optional(),
});
const channelsUpdate = z.record(z.string(), z.unknown());
const toolMessage = z.looseObject({
  tool_call_id: z.string(),
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]),
});

/** OpenAI reads the whole content of such a message as an image's address. */
const screenshot = z.object({ additional_kwargs: z.object({ type: z.literal('computer_call_output') }) });

/** A tool gives a message or a command, and neither is JSON. They are kept as a checkpoint would keep them. */
export async function packOutput(output: unknown, callId: string | undefined): Promise<unknown> {
  try {
    const fields = isCommand(output) ? { command: commandFields.parse(output) } : { output };
    const [, bytes] = await new MemorySaver().serde.dumpsTyped({
      ...fields,
      ...(callId !== undefined && { callId }),
    });
    return Buffer.from(bytes).toString();
  } catch (error) {
    // The tool has succeeded all the same. An error is not JSON, so the guard records a value that was not kept.
    return error;
  }
}

/** Under an app's own key, the call that gets a replay may have another id, which its message must answer. */
export async function unpackOutput(packed: unknown, callId: string | undefined): Promise<unknown> {
  const kept = stored.parse(await new MemorySaver().serde.loadsTyped('json', String(packed)));
  const output = kept.command ? new Command(kept.command) : kept.output;
  if (callId === undefined || callId === kept.callId) return output;
  // A message with the id of one in the state would replace that.
  return changeMessages(output, kept.callId, () => ({ tool_call_id: callId, id: undefined }));
}

/** Puts a note before what the model will read. A call with no id gets the tool's bare output, and no message. */
export function withNote(note: string, output: unknown, callId: string | undefined): unknown {
  if (callId === undefined && !isCommand(output))
    return typeof output === 'string' ? `${note}\n${output}` : { note, result: output };
  return changeMessages(output, callId, (message) => {
    if (screenshot.safeParse(message).success) return {};
    const { content } = message;
    return {
      content:
        typeof content === 'string' ? `${note}\n${content}` : [{ type: 'text', text: note }, ...content],
    };
  });
}

type Message = z.output<typeof toolMessage>;
type Change = (message: Message) => Partial<Pick<Message, 'content' | 'tool_call_id'>> & { id?: undefined };

/** A command may hold the call's message in any channel, alone or in a list, as an instance or as plain data. */
function changeMessages(value: unknown, callId: string | undefined, change: Change): unknown {
  const changed = (part: unknown) => changeMessages(part, callId, change);
  if (Array.isArray(value)) return value.map(changed);
  if (isCommand(value)) {
    const channels = channelsUpdate.safeParse(value.update).data;
    const update = channels
      ? Object.fromEntries(Object.entries(channels).map(([name, part]) => [name, changed(part)]))
      : changed(value.update);
    return new Command(commandFields.parse({ update, goto: value.goto, graph: value.graph }));
  }
  const message = toolMessage.safeParse(value).data;
  if (!message || message.tool_call_id !== callId) return value;
  if (!ToolMessage.isInstance(value)) return { ...message, ...change(message) };
  const { id, name, status, metadata, tool_call_id, additional_kwargs, content } = value;
  const artifact: unknown = value.artifact;
  return new ToolMessage({
    id,
    name,
    status,
    metadata,
    artifact,
    tool_call_id,
    additional_kwargs,
    content,
    ...change(message),
  });
}
