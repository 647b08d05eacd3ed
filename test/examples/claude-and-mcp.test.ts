import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';

// The examples import the built package, as a user's program does.
beforeAll(() => void execFileSync(process.execPath, ['scripts/build-if-stale.js']), 60_000);

test.for([
  ['claude-sdk', /ran: hello.*ran: deployed to staging.*Release freeze\./s],
  ['claude-hook', /"onFailure": "block".*"allow".*"deny".*Release freeze\./s],
  ['mcp', /"claimed".*"acquired".*"pending".*"answer":"eu".*"released".*"done"/s],
])('the %s example runs to its end', async ([name, story]) => {
  const { launch } = await openDesk();
  const tsx = resolve('node_modules/tsx/dist/loader.mjs');
  const example = launch([process.execPath, '--import', tsx, resolve(`examples/${name}/main.ts`)]);
  expect(await example.ended).toEqual({ code: 0, stderr: '', stdout: expect.stringMatching(story) });
});
