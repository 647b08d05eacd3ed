import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { json, text } from 'node:stream/consumers';
import * as z from 'zod';
import { firstValue, type Project } from './project.js';

export async function runsOnceApproved(project: Project): Promise<void> {
  const run = () => project.handraise('run', '--json', '--key', 'once', '--', 'sh', '-c', 'echo ran >> ran');
  const outcome = z.object({ status: z.literal('succeeded'), replayed: z.boolean() });

  const first = json(run().stdout);
  const id = await firstPromptOf(project, 'cli');
  assert(!existsSync(project.path('ran')), 'The command ran before it was approved.');
  await approve(project, id);
  assert.equal(outcome.parse(await first).replayed, false);
  assert.equal(outcome.parse(await json(run().stdout)).replayed, true);
  assert.equal(readFileSync(project.path('ran'), 'utf8'), 'ran\n');
}

export async function hookAllowsOnceApproved(project: Project): Promise<void> {
  const hook = project.handraise('hook');
  const call = { tool_name: 'Bash', tool_input: { command: 'ls' }, tool_use_id: 'call-1' };
  hook.stdin.end(JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 's', cwd: '/', ...call }));
  const output = text(hook.stdout);
  await approve(project, await firstPromptOf(project, 'claude:s'));
  assert.match(await output, /"permissionDecision": ?"allow"/);
}

export async function mcpShakesHands(project: Project): Promise<void> {
  const server = project.handraise('mcp');
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'c', version: '1' } };
  server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
  const serverInfo = z.object({ name: z.literal('handraise') });
  z.object({ result: z.object({ serverInfo }) }).parse(await firstValue(server));
  server.stdin.end();
  assert.deepEqual(await once(server, 'exit'), [0, null]);
}

export async function dashboardLoads(project: Project): Promise<void> {
  const server = project.handraise('serve', '--json', '--port', '0');
  const { link } = z.object({ link: z.string() }).parse(await firstValue(server));
  const load = async (path: string) => {
    const response = await fetch(new URL(path, link));
    assert.equal(response.status, 200, `${path} gave ${response.status}.`);
    return response.text();
  };

  assert.match(await load('/'), /page\.js/);
  const layout = /lay-out-[\w-]+\.js/.exec(await load('page.js'))?.[0];
  assert(layout, 'The script names none that lays charts out.');
  for (const file of ['page.css', 'icon.svg', 'outlines.json', 'elk-worker.js', layout])
    assert.notEqual(await load(file), '');
  server.kill();
  await once(server, 'exit');
}

/** The journal is followed from its start, so the prompt may be older than the follower. */
async function firstPromptOf(project: Project, session: string): Promise<string> {
  const log = project.handraise('log', '--follow', '--json', '--session', session);
  const { id } = z.object({ id: z.string() }).parse(await firstValue(log));
  log.kill();
  return id;
}

async function approve(project: Project, id: string): Promise<void> {
  assert.deepEqual(await once(project.handraise('approve', id), 'exit'), [0, null]);
}
