import { expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { buildExamples } from './build-examples.js';

const commandOf = buildExamples(['claude-sdk/main', 'claude-hook/main', 'mcp/main']);

test.for([
  ['claude-sdk', /ran: hello.*ran: deployed to staging.*Release freeze\./s],
  ['claude-hook', /"onFailure": "block".*"allow".*"deny".*Release freeze\./s],
  ['mcp', /"claimed".*"acquired".*"pending".*"answer":"eu".*"released".*"done"/s],
])('the %s example runs to its end', async ([name, story]) => {
  const { launch } = await openDesk();
  const example = launch(commandOf(`${name}/main`));
  expect(await example.ended).toEqual({ code: 0, stderr: '', stdout: expect.stringMatching(story) });
});
