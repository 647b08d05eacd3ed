import { Option, type Command } from 'commander';
import type { Handraise } from '../../index.js';
import { systemClock } from '../../internal.js';
import { EXIT, Refusal } from '../exit.js';
import { whileNotifying, withRuntime, type Invocation } from '../invocation.js';
import { printJson } from '../output/print.js';
import { byOption, parseText } from '../parsers.js';

interface InboxFlags {
  by?: string;
  for?: string;
}

const EPILOGUE = `
Keys:
  y approve   m approve and remember   n deny   N deny with a reason
  Y approve with a reason, where there are approvers
  type a reply   1-9 pick a choice     d settle as done   t allow another try
  y accept a task, or approve its missed call   c request changes
  u unblock   U unblock with a note
  ↑ ↓ or k j move   space b scroll   g G top and end   q quit

A key answers once it has stood alone for a moment, or at once after Enter.
Without a terminal, or with --json, it prints the list once.`;

export function addInbox(program: Command): void {
  program
    .command('inbox')
    .helpGroup('Answer:')
    .description('answer prompts, reviews and blocked tasks on a live screen')
    .addOption(byOption('who answers'))
    .addOption(
      new Option('--for <name>', 'only what waits on this person, who then answers')
        .argParser(parseText)
        .conflicts('by'),
    )
    .addHelpText('after', EPILOGUE)
    .action((options: InboxFlags, command: Command) =>
      withRuntime(command, (invocation) => inbox(invocation, options)),
    );
}

async function inbox({ hr, json, location }: Invocation, flags: InboxFlags): Promise<number> {
  const person = flags.for === undefined ? undefined : await personNamed(hr, flags.for);
  const by = person?.by ?? flags.by;
  if (json) printJson(await hr.inbox({ for: person }));
  else if (!hasScreen())
    await (await import('../prompts/listings.js')).printItems(hr, await hr.inbox({ for: person }));
  else {
    const [{ runInbox }, { openTerminal }, { whileShowingInbox }] = await Promise.all([
      import('../inbox/run-inbox.js'),
      import('../inbox/terminal.js'),
      import('../agents/presence.js'),
    ]);
    const show = () => runInbox({ hr, openTerminal, clock: systemClock, by, for: person });
    const ending = await whileNotifying(hr, () => whileShowingInbox(location.home, show));
    if (ending === 'interrupted') return EXIT.cancelled;
  }
  return EXIT.done;
}

/** A misspelt name would show an empty inbox, as if nothing waited. */
async function personNamed(hr: Handraise, name: string): Promise<{ by: string; groups: string[] }> {
  const person = await hr.people.get(name);
  if (person && !person.agent) return { by: person.name, groups: person.groups };
  throw new Refusal(`The store has no person named "${name}". "handraise people list" shows who there is.`);
}

function hasScreen(): boolean {
  return process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== 'dumb';
}
