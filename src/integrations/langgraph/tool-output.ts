import { ToolMessage } from '@langchain/core/messages';
import { Command, isCommand, MemorySaver } from '@langchain/langgraph';
import * as z from 'zod';

const commandFields = z.object({ update: z.any(), goto: z.any(), graph: z.string().optional() });
const stored = z.object({ command: commandFields.optional(), output: z.unknown().optional() });
const messagesUpdate = z.looseObject({ messages: z.array(z.unknown()) });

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

/** Puts a note before the content of the call's message, which a command holds in its update. */
export function withNote(note: string, output: unknown, callId: string): unknown {
  if (isCommand(output)) {
    const update = messagesUpdate.safeParse(output.update).data;
    if (!update) return output;
    const messages = update.messages.map((message) => withNote(note, message, callId));
    return new Command({ ...commandFields.parse(output), update: { ...update, messages } });
  }
  if (!ToolMessage.isInstance(output) || output.tool_call_id !== callId) return output;
  const { id, name, status, metadata, content } = output;
  const artifact: unknown = output.artifact;
  const noted =
    typeof content === 'string' ? `${note}\n${content}` : [{ type: 'text', text: note }, ...content];
  return new ToolMessage({ id, name, status, metadata, artifact, tool_call_id: callId, content: noted });
}
