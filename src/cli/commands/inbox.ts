import type { Command } from 'commander';
import { systemClock } from '../../internal.js';
import { EXIT } from '../exit.js';
import { whileNotifying, withRuntime, type Invocation } from '../invocation.js';
import { printJson } from '../output/print.js';
import { byOption } from '../parsers.js';

const EPILOGUE = `
Keys:
  y approve   m approve and remember   n deny   N deny with a reason
  r reply     1-9 pick a choice        d settle as done   t allow another try
  y accept a task, or approve its missed call   c request changes
  u unblock   U unblock with a note
  ↑ ↓ or k j move   space b scroll   g G top and end   q quit

Without a terminal, or with --json, it prints the list once.`;

export function addInbox(program: Command): void {
  program
    .command('inbox')
    .helpGroup('Answer:')
    .description('answer prompts, reviews and blocked tasks on a live screen')
    .addOption(byOption('who answers'))
    .addHelpText('after', EPILOGUE)
    .action(({ by }: { by?: string }, command: Command) =>
      withRuntime(command, (invocation) => inbox(invocation, by)),
    );
}

async function inbox({ hr, json, location }: Invocation, by: string | undefined): Promise<number> {
  if (json) printJson(await hr.inbox());
  else if (!hasScreen()) (await import('../prompts/listings.js')).printItems(await hr.inbox());
  else {
    const [{ runInbox }, { openTerminal }, { whileShowingInbox }] = await Promise.all([
      import('../inbox/run-inbox.js'),
      import('../inbox/terminal.js'),
      import('../agents/presence.js'),
    ]);
    const show = () => runInbox({ hr, openTerminal, clock: systemClock, by });
    const ending = await whileNotifying(hr, () => whileShowingInbox(location.home, show));
    if (ending === 'interrupted') return EXIT.cancelled;
  }
  return EXIT.done;
}

function hasScreen(): boolean {
  return process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== 'dumb';
}
