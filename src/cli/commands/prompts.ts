import { Option, type Command } from 'commander';
import type { PromptState } from '../../index.js';
import { taskThatAsks } from '../../internal.js';
import { EXIT } from '../exit.js';
import { findPrompt, ID_HELP, noSuchPrompt, parseId, WAITING_STATES } from '../ids.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { printJson } from '../output/print.js';
import { parseLimit, parseText } from '../parsers.js';
import { STATE_TONES } from '../prompts/state-tones.js';

interface PromptsOptions {
  all?: boolean;
  state?: (PromptState | 'notRun')[];
  session?: string;
  limit?: number;
}

export function addPrompts(program: Command): void {
  program
    .command('prompts')
    .helpGroup('Look:')
    .description('list what waits on a human, or show one prompt in full')
    .argument('[id]', ID_HELP, parseId)
    .option('--all', 'list prompts in every state')
    .addOption(
      new Option('--state <state...>', 'list prompts in these states')
        .choices([...Object.keys(STATE_TONES), 'notRun'])
        .conflicts('all'),
    )
    .option('--session <name>', "only this session's", parseText)
    .option('--limit <count>', 'only the oldest so many', parseLimit)
    .action((id: string | undefined, options: PromptsOptions, command: Command) =>
      withRuntime(command, (invocation) => (id ? show(invocation, id, options) : list(invocation, options))),
    );
}

async function list(
  { hr, json }: Invocation,
  { all, state, session, limit }: PromptsOptions,
): Promise<number> {
  const prompts = await hr.prompts.list({
    state: all ? undefined : (state ?? WAITING_STATES),
    session,
    limit,
  });
  const whenEmpty = all || state ? 'There are no such prompts.' : undefined;
  if (json) printJson(prompts);
  else await (await import('../prompts/listings.js')).printItems(hr, prompts, whenEmpty);
  return EXIT.done;
}

async function show(
  { hr, json, location }: Invocation,
  id: string,
  { session }: PromptsOptions,
): Promise<number> {
  const found = await findPrompt(hr, id, session);
  const prompt = found && (await hr.prompts.get(found.id));
  if (!prompt) throw await noSuchPrompt(hr, id, session);
  if (json) printJson(prompt);
  else {
    const { printPrompt } = await import('../prompts/listings.js');
    printPrompt({ ...prompt, forTask: await taskThatAsks(hr, prompt) }, location);
  }
  return EXIT.done;
}
