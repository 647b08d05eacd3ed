import type { Command } from 'commander';
import { counted } from '../../text/counts.js';
import { describeEnded, requireUsed, untilStopped } from '../data/copying.js';
import { EXIT } from '../exit.js';
import { pasteableLine, withRuntime, type Invocation } from '../invocation.js';
import { print, printJson } from '../output/print.js';
import { parseText } from '../parsers.js';

const GROUP = 'Move and keep data:';

const RESTORING = `
To restore, stop every process first. Then, on SQLite:
  rm -f STORE-wal STORE-shm && cp FILE STORE && handraise recover
and on PostgreSQL, where the backup is an export:
  handraise import FILE --store URL-OF-AN-UNUSED-STORE`;

const RECOVERING = `
Run it after any restore, before anything else opens the store. Calls that were
running or approved become unknown, and jobs and attempts are lost.
A crash needs no recovery, and an import has done it already.`;

export function addBackup(program: Command): void {
  program
    .command('backup')
    .helpGroup(GROUP)
    .description('copy the store while it is in use')
    .argument('<file>', 'a private file to make, or an earlier backup to replace', parseText)
    .addHelpText('after', RESTORING)
    .action((file: string, _options: unknown, command: Command) => {
      if (file === '-') command.error('error: a backup needs a file. "handraise export" writes to stdout');
      return withRuntime(command, (invocation) => backUp(invocation, file));
    });

  program
    .command('recover')
    .helpGroup(GROUP)
    .description('after a restore, mark what may have run since the backup')
    .addHelpText('after', RECOVERING)
    .action((_options: unknown, command: Command) => withRuntime(command, recover));
}

async function backUp(invocation: Invocation, file: string): Promise<number> {
  const { hr, json } = invocation;
  await requireUsed(invocation, 'back up');
  const result = await untilStopped(hr, () => hr.backup(file));
  if (!result) return EXIT.cancelled;
  const restoring =
    result.format === 'sqlite'
      ? 'It is a SQLite database. After you restore it, run "handraise recover" before anything else.'
      : 'It is an export. Restore it with "handraise import", into an unused store.';
  if (json) printJson(result);
  else print([[`Copied ${counted(result.actors, 'actor')} to ${file}.`], [restoring]]);
  return EXIT.done;
}

async function recover(invocation: Invocation): Promise<number> {
  const { hr, json, location } = invocation;
  const result = await hr.recover();
  // Only now, since any read fires the timers that are overdue.
  await requireUsed(invocation, 'recover');
  const { unknownCalls, lostAttempts, pendingPrompts } = result;
  const ended = describeEnded(result);
  const lines = [
    ended ? `Under way at the backup: ${ended}.` : 'Nothing is left that was under way at the backup.',
    pendingPrompts > 0 &&
      `Still to be answered: ${counted(pendingPrompts, 'prompt')}. Check that none was approved and acted on since the backup.`,
    'The store knows nothing of what began after the backup. Revoke again any grant or token that was revoked since.',
    unknownCalls + lostAttempts + pendingPrompts > 0 && `See to them in: ${pasteableLine(location, 'inbox')}`,
  ];
  if (json) printJson(result);
  else print(lines.flatMap((line) => (line ? [[line]] : [])));
  return EXIT.done;
}
