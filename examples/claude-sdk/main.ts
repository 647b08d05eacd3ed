// `npm run example:claude`. It needs no API key: a script plays Claude's calls, and another the human.
import { execSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Options } from '@anthropic-ai/claude-agent-sdk';
import { open } from 'handraise';
import { canUseTool } from 'handraise/claude';

const home = mkdtempSync(join(tmpdir(), 'handraise-example-'));
const hr = await open({ home, config: { rules: [{ allow: 'Bash', command: 'echo hello' }] } });

const gate = canUseTool(hr.session('coder-1'), {
  // The human. Without this, prompts wait in `handraise inbox`.
  onOpen: ({ id, title }) =>
    title.includes('Friday')
      ? hr.prompts.deny(id, { reason: 'Release freeze.' })
      : hr.prompts.approve(id, { input: { command: 'echo deployed to staging' } }),
});

// With a key, this is all: `query({ prompt: 'Ship it.', options })`.
const options = { canUseTool: gate, hooks: gate.hooks } satisfies Options;

const calls = [
  { command: 'echo hello', description: 'Say hello' },
  { command: 'echo deployed to production', description: 'Deploy' },
  { command: 'echo released', description: 'Release on a Friday' },
];
for (const [index, input] of calls.entries()) {
  console.log(`Claude wants: ${input.command}`);
  const call = { toolUseID: `toolu_${index}`, requestId: `r${index}`, signal: new AbortController().signal };
  const result = await options.canUseTool('Bash', input, call);
  if (result?.behavior === 'allow')
    console.log(`  It ran: ${execSync(String(result.updatedInput?.command), { encoding: 'utf8' }).trim()}`);
  else console.log(`  Claude reads: ${result?.message}`);
}

await hr.close();
rmSync(home, { recursive: true });
