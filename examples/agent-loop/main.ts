// An agent that asks before it acts. Start it with `npm start`, and read loop.ts first.
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { open } from 'handraise';
import { Human } from './human.js';
import { runAgent } from './loop.js';
import { createRepository } from './scratch-repository.js';
import { scriptedModel } from './scripted-model.js';
import { shellTool } from './shell-tool.js';
import { say } from './terminal.js';
import { Transcript } from './transcript.js';

const home = resolve(process.env.HANDRAISE_HOME || fileURLToPath(new URL('../../.example', import.meta.url)));
const repository = join(home, 'agent-loop', 'repository');
const transcriptFile = join(home, 'agent-loop', 'transcript.json');

const hr = await open({ home, config: { rules: [{ allow: 'shell', command: 'git status' }] } });
const transcript = await resumeOrBegin();
say(`The agent works in ${repository}`);
say('Approve its commit, and deny its clean-up. Kill it whenever you like, and start it again.');

await runAgent({
  session: hr.session(transcript.session),
  model: scriptedModel,
  shell: shellTool(repository),
  human: new Human(hr, home),
  transcript,
});
await hr.close();

async function resumeOrBegin(): Promise<Transcript> {
  const earlier = await Transcript.load(transcriptFile);
  if (earlier && !earlier.isFinished) {
    say('Picking up where the last run stopped.');
    return earlier;
  }
  say(earlier ? 'The last run finished, so this one begins afresh.' : 'Beginning a new run.');
  await createRepository(repository);
  return Transcript.begin(transcriptFile, 'Commit the fix to the README, and tidy up.');
}
