import { expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { buildExamples } from './build-examples.js';

const FRAMEWORKS = ['ai-sdk', 'openai-agents', 'langgraph'];
const commandOf = buildExamples(FRAMEWORKS.map((name) => `frameworks/${name}`));

test.each(FRAMEWORKS)('the %s example refunds what the human approved', async (name) => {
  const { hr, launch } = await openDesk();
  const example = launch(commandOf(`frameworks/${name}`));
  const [, id] = await example.says('stdout', /Prompt (\w+) needs/);
  await hr.prompts.approve(id, { input: { order: 17, euros: 25 } });
  expect(await example.ended).toEqual({
    code: 0,
    stdout: expect.stringMatching(/I was told.*edited.*Refunded €25 for order 17/s),
    stderr: '',
  });
});
