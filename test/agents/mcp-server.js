// A user's own MCP server, whose one tool makes a file.
import { writeFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

serveStdio(() => {
  const server = new McpServer({ name: 'files', version: '1' });
  server.registerTool('make', { inputSchema: z.object({ path: z.string() }) }, ({ path }) => {
    writeFileSync(path, '');
    return { content: [{ type: 'text', text: 'Made.' }] };
  });
  return server;
});
