import type { CallToolResult, McpServer, ServerContext } from '@modelcontextprotocol/server';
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
  /** `idempotent` if a second call with the same arguments changes nothing more, and `additive` if it does. */
  effect: 'readOnly' | 'idempotent' | 'additive';
  run: (input: z.output<z.ZodObject<Shape, z.core.$strict>>, signal: AbortSignal) => Promise<Reply>;
}

/** `before` runs ahead of each call, with what the client has sent beside the arguments. */
export type Tool = (server: McpServer, before: (meta: Record<string, unknown>) => Promise<void>) => void;

const REFUSALS = new Set(['denied', 'expired', 'cancelled', 'stale', 'blocked', 'conflict', 'notFound']);

/** Well within the timeout of any client. */
const PROGRESS_EVERY_MS = 1000;

/** An argument that is not listed is refused, or the model would believe that it took effect. */
export function tool<Shape extends z.ZodRawShape>(name: string, definition: Definition<Shape>): Tool {
  const { description, input, effect, run } = definition;
  const inputSchema = z.strictObject(input);
  const annotations = {
    readOnlyHint: effect === 'readOnly',
    // No tool deletes or overwrites anything: even a task that is given up keeps its attempts and its comments.
    destructiveHint: false,
    idempotentHint: effect !== 'additive',
    openWorldHint: false,
  };
  const config = { description, inputSchema, annotations };
  return (server, before) =>
    void server.registerTool<z.ZodObject, z.ZodObject>(name, config, async (args, { mcpReq }) =>
      resultOf(
        await withProgress(mcpReq, async () => {
          await before(mcpReq._meta ?? {});
          return run(inputSchema.parse(args), mcpReq.signal);
        }),
      ),
    );
}

/** Keeps a client waiting if progress resets its timeout. Any tool may be slow, since any may wait for the store. */
async function withProgress<T>(request: ServerContext['mcpReq'], work: () => Promise<T>): Promise<T> {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return work();
  let progress = 0;
  const timer = setInterval(() => {
    if (request.signal.aborted) return;
    const params = { progressToken, progress: ++progress };
    // A client that cannot be told has left, and the transport reports that.
    request.notify({ method: 'notifications/progress', params }).catch(() => {});
  }, PROGRESS_EVERY_MS);
  return work().finally(() => clearInterval(timer));
}

function resultOf(reply: Reply): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(reply) }], isError: REFUSALS.has(reply.status) };
}
