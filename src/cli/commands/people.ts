import type { Command } from 'commander';
import type { AgentTokenOptions, PersonFilter, PersonOptions } from '../../index.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { byOption, collectText, parsePublicUrl, parseText } from '../parsers.js';
import type * as Verbs from '../people/verbs.js';

const EPILOGUE = `
Examples:
  handraise people add fay --group finance     prints her sign-in link
  handraise people update fay --slack U024BE7LH
  handraise people add-agent billing --session 'billing/*'`;

interface PersonFlags {
  group?: string[] | false;
  slack?: string | false;
  telegram?: string | false;
  by?: string;
  publicUrl?: URL;
}

/** `--group a,b` is two groups, and `--no-group` is none. */
const collectGroups = (text: string, earlier: string[] | false = []) => [
  ...(earlier || []),
  ...text.split(',').map(parseText),
];

const optionsOf = ({ group, slack, telegram, by }: PersonFlags): PersonOptions => ({
  groups: group === false ? [] : group,
  slack: slack === false ? null : slack,
  telegram: telegram === false ? null : telegram,
  by,
});

const run = (command: Command, act: (verbs: typeof Verbs, invocation: Invocation) => Promise<number>) =>
  withRuntime(command, async (invocation) => act(await import('../people/verbs.js'), invocation));

export function addPeople(program: Command): void {
  const people = program
    .command('people')
    .helpGroup('Answer:')
    .description('say who may sign in and approve, and in which groups')
    .addHelpText('after', EPILOGUE);
  const verb = (name: string, description: string) =>
    people.command(name).description(description).argument('<name>', 'as the record shows it', parseText);
  const withProfile = (command: Command, groupHelp: string) =>
    command
      .option('--group <name>', groupHelp, collectGroups)
      .option('--slack <id>', 'their member id in Slack, such as U024BE7LH', parseText)
      .option('--telegram <id>', 'their user id in Telegram, which is a number', parseText);
  const urlHelp = 'where the dashboard is (default: that of the running "handraise serve")';

  people
    .command('list', { isDefault: true })
    .description("list people, and agents' tokens (the default)")
    .option('--group <name>', 'only its members', parseText)
    .action(({ group }: PersonFilter, command: Command) =>
      run(command, ({ list }, invocation) => list(invocation, { group })),
    );

  withProfile(verb('add', 'add a person, and print their sign-in link'), 'a group of theirs; repeat for more')
    .option('--public-url <url>', urlHelp, parsePublicUrl)
    .addOption(byOption())
    .action((name: string, flags: PersonFlags, command: Command) =>
      run(command, ({ add }, invocation) => add(invocation, name, optionsOf(flags), flags.publicUrl)),
    );

  verb('add-agent', 'print a token for an agent, which reaches only some sessions and boards')
    .option('--session <name>', 'a session that it may use; * is any text; repeat for more', collectText)
    .option('--board <name>', 'a board that it may use, likewise', collectText)
    .addOption(byOption())
    .action(
      (name: string, flags: { session?: string[]; board?: string[]; by?: string }, command: Command) => {
        const options: AgentTokenOptions = { sessions: flags.session, boards: flags.board, by: flags.by };
        return run(command, ({ addAgent }, invocation) => addAgent(invocation, name, options));
      },
    );

  withProfile(verb('update', "change a person's groups or chat accounts"), 'all of their groups, one by one')
    .option('--no-group', 'take them out of every group')
    .option('--no-slack', 'take their Slack account away')
    .option('--no-telegram', 'take their Telegram account away')
    .addOption(byOption())
    .action((name: string, flags: PersonFlags, command: Command) =>
      run(command, ({ update }, invocation) => update(invocation, name, optionsOf(flags))),
    );

  verb('replace-token', 'print a new link or token, and end the old one')
    .option('--public-url <url>', urlHelp, parsePublicUrl)
    .addOption(byOption())
    .action((name: string, { by, publicUrl }: PersonFlags, command: Command) =>
      run(command, ({ replaceToken }, invocation) => replaceToken(invocation, name, { by }, publicUrl)),
    );

  verb('remove', 'end their token and their chat accounts')
    .addOption(byOption())
    .action((name: string, { by }: PersonFlags, command: Command) =>
      run(command, ({ remove }, invocation) => remove(invocation, name, { by })),
    );
}
