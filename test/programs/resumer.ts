// Resumes each suspended run that it is sent, and says what the framework's model was told.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { open } from '../../src/index.js';
import { schema } from '../integrations/frameworks/payment.js';
import { options, say } from '../support/inside-program.js';

const frameworks = {
  'ai-sdk': () => import('../integrations/frameworks/ai-sdk-agent.js'),
  'openai-agents': () => import('../integrations/frameworks/openai-agents-agent.js'),
  langgraph: () => import('../integrations/frameworks/langgraph-agent.js'),
};
const { createAgent } = await frameworks[options.framework]();
const hr = await open({ home: options.home });
say('ready');

for await (const line of createInterface({ input: process.stdin })) {
  const { saved, diesAfterEffect } = JSON.parse(line);
  const execute = () => {
    appendFileSync(options.witness, `${process.pid}\n`);
    if (diesAfterEffect) process.kill(process.pid, 'SIGKILL');
    return `Paid by ${process.pid}.`;
  };
  const agent = createAgent({ session: hr.session('agent'), mode: 'suspend', schema, execute });
  say((await agent.resume(saved)).told);
}
