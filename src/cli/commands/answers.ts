import { Option, type Command } from 'commander';
import type { AnswerOptions, ApproveOptions, SettleOptions } from '../../index.js';
import { awaitsMachine } from '../../text/describe.js';
import { EXIT } from '../exit.js';
import { findPrompt, ID_HELP, noSuchPrompt, parseId } from '../ids.js';
import { pasteableLine, withRuntime } from '../invocation.js';
import { note, print, printJson } from '../output/print.js';
import { byOption, parseJson, parseLimit, parseText } from '../parsers.js';
import { sendAnswer, type Answer } from '../prompts/answer.js';

type ApproveFlags = Omit<ApproveOptions, 'input'> & { input?: { value: unknown } };

const APPROVE_EPILOGUE = `
Examples:
  handraise approve 7k2
  handraise approve 7k2 --by fay --reason 'Checked the invoice.'
  handraise approve 7k2 --remember session
  handraise approve 7k2 --remember project
  handraise approve 7k2 --input '{"order": 17, "amount": 20}'`;

const SETTLE_EPILOGUE = `
A call is unknown when it was cut short or its runner died. Check what it did.
"done" records that it took effect. "retry" lets its asker run it once more.`;

export function addAnswers(program: Command): void {
  const verb = (name: Answer['verb'], description: string) =>
    program
      .command(name)
      .helpGroup('Answer:')
      .description(description)
      .argument('<id>', ID_HELP, parseId)
      .addOption(byOption('who answers'))
      .option('--reason <text>', 'why; it is kept, and the asker gets it')
      .option('--session <name>', "find the prompt only if it is this session's", parseText);

  verb('approve', 'approve a prompt')
    .option('--input <json>', 'approve this in place of the requested input', parseJson)
    .addOption(
      new Option(
        '--remember <scope>',
        'also approve later requests for this tool and input, or for the prefix that is offered (project)',
      ).choices(['session', 'always', 'project']),
    )
    .option('--any-input', 'widen --remember to any input of the tool')
    .option(
      '--digest <digest>',
      'approve it only if its input is still the one shown with this digest',
      parseText,
    )
    .addHelpText('after', APPROVE_EPILOGUE)
    .action((id: string, { input, remember, anyInput }: ApproveFlags, command: Command) => {
      if (anyInput && !remember) command.error("error: option '--any-input' needs '--remember <scope>'");
      return answer(command, id, { verb: 'approve', input: input?.value, remember, anyInput });
    });

  verb('deny', 'deny a prompt').action((id: string, _options: unknown, command: Command) =>
    answer(command, id, { verb: 'deny' }),
  );

  verb('reply', 'answer a question')
    .argument('<text...>', 'the answer, or one of the choices')
    .action((id: string, words: string[], _options: unknown, command: Command) =>
      answer(command, id, { verb: 'reply', text: words.join(' ') }),
    );

  verb('settle', 'resolve a call whose outcome is unknown')
    .addOption(
      new Option('--as <outcome>', 'what is to become of it')
        .choices(['done', 'retry'])
        .makeOptionMandatory(),
    )
    .option('--run <number>', 'settle it only if this is still its latest run', parseLimit)
    .addHelpText('after', SETTLE_EPILOGUE)
    .action((id: string, { as, run }: SettleOptions, command: Command) =>
      answer(command, id, { verb: 'settle', as, run }),
    );
}

function answer(command: Command, idPrefix: string, given: Answer): Promise<void> {
  return withRuntime(command, async ({ hr, json, location }) => {
    const { by, session, reason, digest } = command.opts<AnswerOptions>();
    const id = (await findPrompt(hr, idPrefix, session))?.id ?? idPrefix;
    const { receipt, isRecorded, message } = await sendAnswer(hr, id, given, {
      by,
      session,
      reason,
      digest,
      via: 'cli',
    });

    if (json) printJson(receipt);
    if (receipt.status === 'notFound') throw await noSuchPrompt(hr, idPrefix, session);
    if (!isRecorded) note(message);
    else if (!json) print([[message]]);
    if (receipt.status === 'stale' && given.verb === 'approve')
      note(`This shows it, with the command that approves it: ${pasteableLine(location, 'prompts', id)}`);
    if (receipt.status === 'recorded') {
      const { Handraise } = await import('../library.js');
      const machine = await (await Handraise.actorAdminOf(hr)).machineAwaitedAfter(id);
      if (machine) note(awaitsMachine(machine));
    }
    return isRecorded ? EXIT.done : EXIT.failed;
  });
}
