import { InvalidArgumentError, type Command } from 'commander';
import type { ActorFilter, ByOptions } from '../../index.js';
import { isRecord } from '../../text/describe.js';
import { withRuntime } from '../invocation.js';
import { byOption, parseCount, parseJson, parseLimit, parseText } from '../parsers.js';

const MACHINE_HELP = "its machine's id; a child's is such as refund/review";

const SEND_EPILOGUE = `
Examples:
  handraise actor send refund order-17 cancel
  handraise actor send refund order-17 '{"type": "paid", "amount": 20}' --key evt_81`;

const verbs = () => import('../actors/verbs.js');

export function addActor(program: Command): void {
  const actor = program
    .command('actor')
    .helpGroup('Look:')
    .description('list, show, send to or delete the actors of your own machines');
  const verb = (name: string, description: string) =>
    actor
      .command(name)
      .description(description)
      .argument('<machine>', MACHINE_HELP, parseText)
      .argument('<id>', 'its whole id', parseText);

  actor
    .command('list')
    .description('list them, oldest first')
    .argument('[machine]', "only this machine's (default: the roots of every machine)", parseText)
    .option('--state <path>', 'only those in this state, or in one within it', parseText)
    .option('--tag <tag>', 'only those in a state with this tag', parseText)
    .option('--after <seq>', 'start after the actor with this createdSeq', parseCount)
    .option('--limit <count>', 'at most this many', parseLimit, 1000)
    .action((machine: string | undefined, { state, tag, after, limit }: ActorFilter, command: Command) =>
      withRuntime(command, async (invocation) =>
        (await verbs()).list(invocation, { machine, state, tag, after, limit }),
      ),
    );

  verb('show', 'show its state, its tree and what it waits for').action(
    (kind: string, id: string, _options: unknown, command: Command) =>
      withRuntime(command, async (invocation) => (await verbs()).show(invocation, kind, id)),
  );

  verb('send', 'send it an event, which waits for a process that has its machine')
    .argument('<event>', 'its type, or the whole event as JSON', parseEvent)
    .option('--key <key>', 'a second event with this key is ignored', parseText)
    .addOption(byOption('who sends it'))
    .addHelpText('after', SEND_EPILOGUE)
    .action(
      (
        kind: string,
        id: string,
        event: { type: string },
        { key, by }: ByOptions & { key?: string },
        command: Command,
      ) =>
        withRuntime(command, async (invocation) =>
          (await verbs()).send(invocation, { kind, id }, event, { key, ...(by && { by }) }),
        ),
    );

  verb('delete', 'stop it and all below it, withdraw their prompts, and remove them')
    .addOption(byOption('who deletes it'))
    .action((kind: string, id: string, { by }: ByOptions, command: Command) =>
      withRuntime(command, async (invocation) => (await verbs()).remove(invocation, kind, id, { by })),
    );
}

function parseEvent(text: string): { type: string } {
  // What begins as JSON does is never taken for a type, or a slip in it would be sent.
  if (!/^\s*[[{"']/.test(text)) return { type: parseText(text).trim() };
  const { value } = parseJson(text);
  if (isRecord(value) && typeof value.type === 'string') return { ...value, type: value.type };
  throw new InvalidArgumentError('It must be an object with a "type", such as {"type": "paid"}.');
}
