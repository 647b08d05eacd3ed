import type { Command } from 'commander';
import type { Grant } from '../../index.js';
import { coverageOf, excerpt } from '../../text/describe.js';
import { EXIT, Refusal } from '../exit.js';
import { ID_HELP, onlyMatch, parseId } from '../ids.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { print, printJson } from '../output/print.js';
import { byOption } from '../parsers.js';

export function addGrants(program: Command): void {
  const grants = program
    .command('grants')
    .helpGroup('Look:')
    .description('list remembered approvals, or revoke one')
    .addHelpText('after', '\nA grant comes from: handraise approve ID --remember session|always|project');

  grants
    .command('list', { isDefault: true })
    .description('list the grants in force (the default)')
    .action((_options: unknown, command: Command) => withRuntime(command, list));

  grants
    .command('revoke')
    .description('make later requests ask again')
    .argument('<id>', ID_HELP, parseId)
    .addOption(byOption('who revokes it'))
    .action((id: string, { by }: { by?: string }, command: Command) =>
      withRuntime(command, (invocation) => revoke(invocation, id, by)),
    );
}

async function list({ hr, json }: Invocation): Promise<number> {
  const grants = await hr.grants.list();
  if (json) printJson(grants);
  else (await import('../prompts/listings.js')).printGrants(grants);
  return EXIT.done;
}

async function revoke({ hr, json }: Invocation, idPrefix: string, by: string | undefined): Promise<number> {
  const matches = (await hr.grants.list()).filter(({ id }) => id.startsWith(idPrefix));
  const grant = onlyMatch(idPrefix, matches, describe);
  const receipt = await hr.grants.revoke(grant?.id ?? idPrefix, { by });

  if (json) printJson(receipt);
  if (receipt.status === 'notFound') {
    throw new Refusal(
      `No grant in force has an id that starts with "${idPrefix}". "handraise grants" lists them.`,
    );
  }
  if (!json) print([[grant ? `Revoked ${describe(grant)}` : `${idPrefix} is already revoked.`]]);
  return EXIT.done;
}

function describe(grant: Grant): string {
  return `${grant.id}: ${excerpt(coverageOf(grant), 200)}`;
}
