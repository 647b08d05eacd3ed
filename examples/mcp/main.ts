// `npm run example:mcp`. A real MCP client works a task through `handraise mcp`. Scripts play the model and the human.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { open } from 'handraise';

const bin = fileURLToPath(new URL('../../dist/bin.js', import.meta.url));
const home = mkdtempSync(join(tmpdir(), 'handraise-example-'));
const hr = await open({ home, store: join(home, 'handraise.db') });

const client = new Client({ name: 'example', version: '1.0.0' });
// So short a wait that the question comes back as pending.
const args = [bin, 'mcp', '--home', home, '--wait', '100ms'];
await client.connect(new StdioClientTransport({ command: process.execPath, args }));

async function call(name: string, input: Record<string, unknown> = {}): Promise<void> {
  const [reply] = CallToolResultSchema.parse(await client.callTool({ name, arguments: input })).content;
  console.log(`${name} ${JSON.stringify(input)}\n  ${reply?.type === 'text' ? reply.text : ''}\n`);
}

await hr.board().add({ title: 'Deploy the shop', key: 'deploy' });
await call('claim_task');
await call('take_conch');
await call('ask_question', { title: 'Which region?', choices: ['eu', 'us'], on_conch: true });

for (const { id, title } of await hr.inbox()) {
  console.log(`The human finds "${title}" in the inbox, and picks eu.\n`);
  await hr.prompts.reply(id, 'eu');
  await call('wait_for_answer', { id });
}

await call('release_conch');
await call('complete_task', { task: 'deploy', summary: 'Deployed to eu.' });

await client.close();
await hr.close();
rmSync(home, { recursive: true });
