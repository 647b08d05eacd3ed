import { Argument, type Command } from 'commander';
import { AGENT_NAMES, locate, type AgentName } from '../../internal.js';
import { commonOptions, withRuntime } from '../invocation.js';

const CONNECT_EPILOGUE = `
What the agent would ask you at its terminal then comes to the inbox too, and the
first answer counts. Its own modes and allow rules stand. Deny rules hold for every call.`;

export function addAgents(program: Command): void {
  const agent = () => new Argument('<agent>', 'which one').choices(AGENT_NAMES);

  program
    .command('connect')
    .helpGroup('Plug in an agent:')
    .description('set up Claude Code, Codex, Gemini CLI or opencode, for this user')
    .addArgument(agent())
    .addHelpText('after', CONNECT_EPILOGUE)
    .action((name: AgentName, _options: unknown, command: Command) =>
      withRuntime(command, async (invocation) =>
        (await import('../agents/connect.js')).connect(invocation, name),
      ),
    );

  program
    .command('disconnect')
    .helpGroup('Plug in an agent:')
    .description('undo connect')
    .addArgument(agent())
    .action(async (name: AgentName, _options: unknown, command: Command) => {
      const { json = false, ...where } = commonOptions(command);
      await (await import('../agents/connect.js')).disconnect(locate(where), name, json);
    });

  program
    .command('sessions')
    .helpGroup('Plug in an agent:')
    .description('list the connected agents that are running')
    .option('--all', 'those that have gone too')
    .action(({ all }: { all?: boolean }, command: Command) =>
      withRuntime(command, async (invocation) =>
        (await import('../agents/sessions.js')).listSessions(invocation, all),
      ),
    );

  program
    .command('away')
    .helpGroup('Plug in an agent:')
    .description('bring each turn that ends to the inbox, where a reply carries the agent on')
    .addArgument(new Argument('[state]', '"off" releases them all').choices(['on', 'off']).default('on'))
    .action((state: string, _options: unknown, command: Command) =>
      withRuntime(command, async (invocation) =>
        (await import('../agents/sessions.js')).goAway(invocation, state === 'on'),
      ),
    );
}
