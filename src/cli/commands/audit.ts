import { Option, type Command } from 'commander';
import type { AuditEntry } from '../../index.js';
import { AUDIT_TYPES } from '../../internal.js';
import { EXIT } from '../exit.js';
import { findPrompt, ID_HELP, noSuchPrompt, parseId } from '../ids.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { parseText } from '../parsers.js';

interface AuditOptions {
  since?: string;
  until?: string;
  by?: string;
  tool?: string;
  session?: string;
  type?: AuditEntry['type'][];
  csv?: boolean;
}

const EPILOGUE = `
A time is a day in UTC (2027-03-04), a time with its zone, or how long ago (7d).

Examples:
  handraise audit 7k2
  handraise audit --by fay --since 7d
  handraise audit --tool refund --since 2027-01-01 --until 2027-03-31 --csv > q1.csv`;

export function addAudit(program: Command): void {
  program
    .command('audit')
    .helpGroup('Look:')
    .description('list who decided what, and what came of it')
    .argument('[id]', `only this prompt: ${ID_HELP}`, parseId)
    .option('--since <time>', 'from this time on', parseText)
    .option('--until <time>', 'before this time, or to the end of this day', parseText)
    .option('--by <name>', 'only what this person did; or rule, grant or clock', parseText)
    .option('--tool <name>', "only this tool's; * stands for anything", parseText)
    .option('--session <name>', "only this session's; * stands for anything", parseText)
    .addOption(new Option('--type <type...>', 'only entries of these types').choices(AUDIT_TYPES))
    .addOption(new Option('--csv', 'print CSV that a spreadsheet reads as text').conflicts('json'))
    .addHelpText('after', EPILOGUE)
    .action((id: string | undefined, options: AuditOptions, command: Command) =>
      withRuntime(command, (invocation) => audit(invocation, id, options)),
    );
}

async function audit(
  { hr, json }: Invocation,
  idPrefix: string | undefined,
  { since, until, by, tool, session, type, csv }: AuditOptions,
): Promise<number> {
  const prompt = idPrefix === undefined ? undefined : await findPrompt(hr, idPrefix);
  if (idPrefix !== undefined && !prompt) throw await noSuchPrompt(hr, idPrefix);
  const entries = hr.audit({ id: prompt?.id, since, until, by, tool, session, type });
  const { printAsCsv, printAsJson, printAsTable } = await import('../audit/print-audit.js');
  await (csv ? printAsCsv(entries) : json ? printAsJson(entries) : printAsTable(entries, prompt));
  return EXIT.done;
}
