// An agent as one statechart. Start it with `npm run example:agent`, and read agent.ts first.
import { open } from 'handraise';
import { toPromise } from 'xstate';
import { say } from '../agent-loop/terminal.js';
import { agent } from './agent.js';
import { answerHere } from './human.js';
import type { Message, ToolCall } from './model.js';
import { home } from './shop.js';

const ID = 'ticket-17';

const hr = await open({ home });
const agents = hr.actors(agent);

say((await agents.find(ID)) ? 'Picking up where the last run stopped.' : 'Beginning a new run.');
say('Kill it whenever you like, and start it again.');
const run = await agents.get(ID, { input: { task: 'The teapot of order 17 arrived broken. Sort it out.' } });

let shown = 0;
showNews();
run.subscribe(showNews);
const human = await answerHere(hr, `actor:agent/${ID}`);

await toPromise(run);
human.unsubscribe();
// So that the next start has something to show.
await agents.delete(ID);
await hr.close();

function showNews(): void {
  const snapshot = run.getSnapshot();
  const { messages } = snapshot.context;
  for (const message of messages.slice(shown)) say(textOf(message));
  shown = messages.length;
  if (snapshot.matches('gaveUp')) say('\nThe model kept failing, so the agent gave up.');
}

function textOf(message: Message): string {
  if (message.role === 'user') return `\nyou: ${message.text}`;
  if (message.role === 'tool') return `  ← ${nameOf(message.call)}: ${message.text}`;
  return [`\nagent: ${message.text}`, ...message.calls.map((call) => `  → ${nameOf(call)}`)].join('\n');
}

function nameOf(call: ToolCall): string {
  return call.type === 'lookUp' ? `lookUp ${call.topic}` : call.type;
}
