import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';

/** What a model reads. `message` says what it means and what to do next, since few models know our statuses. */
export interface Reply {
  status: string;
  message?: string;
  [field: string]: unknown;
}

interface Definition<Shape extends z.ZodRawShape> {
  description: string;
  input: Shape;
  readOnly?: true;
  run: (input: z.output<z.ZodObject<Shape, z.core.$strict>>, signal: AbortSignal) => Promise<Reply>;
}

export type Tool = (server: McpServer) => void;

const REFUSALS = new Set(['denied', 'expired', 'cancelled', 'stale', 'blocked', 'conflict', 'notFound']);

/** An argument that is not listed is refused, or the model would believe that it took effect. */
export function tool<Shape extends z.ZodRawShape>(name: string, definition: Definition<Shape>): Tool {
  const { description, input, readOnly = false, run } = definition;
  const inputSchema = z.strictObject(input);
  const config = { description, inputSchema, annotations: { readOnlyHint: readOnly, openWorldHint: false } };
  return (server) =>
    void server.registerTool<z.ZodObject, z.ZodObject>(name, config, async (args, { mcpReq }) =>
      resultOf(await run(inputSchema.parse(args), mcpReq.signal)),
    );
}

function resultOf(reply: Reply): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(reply) }], isError: REFUSALS.has(reply.status) };
}
