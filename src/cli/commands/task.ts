import { Option, type Command } from 'commander';
import type { Attempt, AttemptReceipt, ByOptions } from '../../index.js';
import { CALLS_VARIABLE } from '../../internal.js';
import { actOn, type TaskAction } from '../board/actions.js';
import type { ListOptions } from '../board/list.js';
import type { LogsOptions } from '../board/logs.js';
import { addBoardOption, ownTask, requireTask, TASK_HELP, withBoard } from '../board/lookup.js';
import type { AddOptions } from '../board/plan.js';
import type { MergeFlags } from '../board/merge.js';
import type { AttemptName } from '../board/report.js';
import { BOARD_ORDER } from '../board/wording.js';
import { byOption, collectText, parseDeadline, parseInteger, parseLimit, parseText } from '../parsers.js';

const OWN_TASK_HELP = `${TASK_HELP} (default: $HANDRAISE_TASK)`;

const plans = () => import('../board/plan.js');
const reports = () => import('../board/report.js');

const EPILOGUE = `
Examples:
  handraise task add 'Write the parser' --key parser
  handraise task add 'Document it' --after parser
  handraise work --drain -- ./worker.sh
  handraise task show parser`;

export function addTask(program: Command): void {
  const group = program
    .command('task')
    .helpGroup('Work through tasks:')
    .description('see the board, add tasks, report on them, or decide on them')
    .addHelpText('after', EPILOGUE);

  addLooking(group.commandsGroup('Look:'));
  addPlanning(group.commandsGroup('Plan:'));
  addReports(group.commandsGroup('Work:'));
  addDecisions(group.commandsGroup('Decide:'));
  // On both, so that it works before or after the verb.
  for (const command of [group, ...group.commands]) addBoardOption(command);
}

function addLooking(group: Command): void {
  group
    .command('list', { isDefault: true })
    .description('show the board, with what waits on a human first (the default)')
    .option('--all', 'archived tasks too')
    .addOption(new Option('--state <state...>', 'only these states').choices(BOARD_ORDER).conflicts('all'))
    .option('--after <task>', 'only tasks that were added later than this one', parseText)
    .option('--limit <count>', 'only the oldest so many', parseLimit)
    .action((options: ListOptions, command: Command) =>
      withBoard(command, async (invocation) => (await import('../board/list.js')).list(invocation, options)),
    );

  group
    .command('counts')
    .description('count the tasks in each state')
    .action((_options: unknown, command: Command) =>
      withBoard(command, async (invocation) => (await import('../board/list.js')).count(invocation)),
    );

  group
    .command('usage')
    .description('show the tokens and cost of each task, and of the board')
    .action((_options: unknown, command: Command) =>
      withBoard(command, async (invocation) => (await import('../board/usage.js')).usage(invocation)),
    );

  group
    .command('show')
    .description('show a task in full, why it is not running, and what would move it')
    .argument('[task]', OWN_TASK_HELP, parseText)
    .action((_task: unknown, _options: unknown, command: Command) => {
      const task = namedOrOwnTask(command);
      return withBoard(command, async (invocation) =>
        (await import('../board/show.js')).show(invocation, task),
      );
    });

  group
    .command('diff')
    .description("show a task's own changes, and what has changed since its last review")
    .argument('[task]', OWN_TASK_HELP, parseText)
    .action((_task: unknown, _options: unknown, command: Command) => {
      const task = namedOrOwnTask(command);
      return withBoard(command, async (invocation) =>
        (await import('../board/diff.js')).diff(invocation, task),
      );
    });

  group
    .command('logs')
    .description("print a worker's output")
    .argument('<task>', TASK_HELP, parseText)
    .argument('[number]', 'which attempt (default: the latest)', parseLimit)
    .option('-f, --follow', 'go on printing until the attempt ends')
    .action((task: string, number: number | undefined, { follow }: LogsOptions, command: Command) =>
      withBoard(command, async (invocation) =>
        (await import('../board/logs.js')).logs(invocation, task, { number, follow }),
      ),
    );
}

function addPlanning(group: Command): void {
  const place = (flags: string, description: string, ...rivals: string[]) =>
    new Option(flags, description).argParser(parseText).conflicts(rivals);

  group
    .command('add')
    .description('add a task, and print its id')
    .argument('<title>', 'what is to be done', parseText)
    .option('--body <text>', 'the details, for its worker')
    .option('--after <task>', 'a parent, which must be done first; repeat for each', collectText)
    .option('--priority <number>', 'higher goes first (default: 0)', parseInteger)
    .option('--key <key>', 'a name for it; a key that the board has adds nothing', parseText)
    .option('--assignee <name>', 'whose worker takes it', parseText)
    .option('--at <time>', 'not before this time, as in 2030-01-31T22:00:00+01:00', parseText)
    .option('--time-limit <duration>', 'for each attempt, leaving out its waits on a human', parseDeadline)
    .option('--check <command>', 'a shell line that its finished work must pass', parseText)
    .option('--review', 'send it to a human even if its worker says that it is complete')
    .addOption(
      new Option('--workspace <kind>', 'an empty folder, or a worktree of the repository here')
        .choices(['scratch', 'worktree'])
        .conflicts(['folder', 'worktree', 'base']),
    )
    .addOption(place('--folder <path>', 'work in this folder', 'worktree', 'base'))
    .addOption(place('--worktree <repository>', 'work in a worktree of this repository'))
    .addOption(place('--base <ref>', 'work in a worktree whose branch starts here'))
    .action((title: string, options: AddOptions, command: Command) =>
      withBoard(command, async (invocation) => (await plans()).add(invocation, title, options)),
    );

  group
    .command('load')
    .description('add the tasks of a plan, all or none')
    .argument('<file>', 'YAML or JSON', parseText)
    .action((file: string, _options: unknown, command: Command) =>
      withBoard(command, async (invocation) => (await plans()).load(invocation, file)),
    );

  for (const [verb, description] of [
    ['link', 'make a task wait for another'],
    ['unlink', 'stop a task from waiting for another'],
  ] as const) {
    group
      .command(verb)
      .description(description)
      .argument('<task>', TASK_HELP, parseText)
      .requiredOption('--after <task>', 'the parent', parseText)
      .addOption(byOption())
      .action((task: string, { after, by }: ByOptions & { after: string }, command: Command) =>
        withBoard(command, async (invocation) =>
          actOn(invocation, task, { verb, after: (await requireTask(invocation.board, after)).id }, by),
        ),
      );
  }

  humanVerb(group, 'comment', 'leave a note, which the next worker reads')
    .argument('<text...>', 'the note')
    .action((task: string, words: string[], _options: unknown, command: Command) =>
      steer(command, task, { verb: 'comment', text: words.join(' ') }),
    );
}

function addReports(group: Command): void {
  const verb = (name: string, description: string) =>
    group
      .command(name)
      .description(description)
      .argument('[task]', OWN_TASK_HELP, parseText)
      .option('--attempt <token>', "the claim's token (default: $HANDRAISE_ATTEMPT)", parseText);
  const reporting =
    (send: (attempt: Attempt, texts: { summary?: string; reason?: string }) => Promise<AttemptReceipt>) =>
    (_task: unknown, texts: { summary?: string; reason?: string }, command: Command) => {
      const name = attemptNameOf(command);
      return withBoard(command, async (invocation) =>
        (await reports()).report(invocation, name, (attempt) => send(attempt, texts)),
      );
    };

  group
    .command('claim')
    .description('take the next ready task, and print its token and briefing')
    .option('--worker <name>', 'who claims, for the record (default: $USER)', parseText)
    .option('--assignee <name>', "take only this assignee's tasks", parseText)
    .action((options: { worker?: string; assignee?: string }, command: Command) => {
      const { worker = process.env[CALLS_VARIABLE] ? 'agent' : process.env.USER || 'cli', assignee } =
        options;
      return withBoard(command, async (invocation) =>
        (await reports()).claim(invocation, { worker, assignee }),
      );
    });

  verb('briefing', 'print the briefing again').action(
    (_task: unknown, _options: unknown, command: Command) => {
      const name = attemptNameOf(command);
      return withBoard(command, async (invocation) => (await reports()).printBriefing(invocation, name));
    },
  );

  verb('heartbeat', 'give a sign of life').action(reporting((attempt) => attempt.heartbeat()));

  verb('complete', 'report that the task is done')
    .option('--summary <text>', 'what was done, for the tasks that come after it')
    .action(reporting((attempt, { summary }) => attempt.complete({ summary })));

  verb('request-review', 'hand the finished work to a human')
    .option('--summary <text>', 'what they should look at')
    .action(reporting((attempt, { summary }) => attempt.requestReview({ summary })));

  verb('fail', 'report a failure, which counts towards the breaker')
    .option('--reason <text>', 'what went wrong')
    .action(reporting((attempt, { reason }) => attempt.fail({ reason })));

  verb('block', 'stop a task until a human unblocks it; a human needs no token')
    .requiredOption('--reason <text>', 'what is needed', parseText)
    .addOption(byOption())
    .action((_task: unknown, options: ByOptions & { reason: string }, command: Command) => {
      const name = attemptNameOf(command);
      return withBoard(command, async (invocation) => (await reports()).block(invocation, name, options));
    });
}

function addDecisions(group: Command): void {
  humanVerb(group, 'unblock', 'give a blocked task back to the workers, or end the pause of a usage limit')
    .option('--note <text>', 'for the next worker')
    .option('--approve', 'let the next attempt make, once, the call that nobody answered')
    .action((task: string, { note, approve }: { note?: string; approve?: boolean }, command: Command) =>
      steer(command, task, { verb: 'unblock', note, approve }),
    );

  humanVerb(group, 'accept', 'finish a task that is in review')
    .option('--commit <id>', 'the commit that you saw (default: the one that was sent to review)', parseText)
    .action((task: string, { commit }: { commit?: string }, command: Command) =>
      steer(command, task, { verb: 'accept', commit }),
    );

  group
    .command('merge')
    .description('merge done tasks into your branch, parents first, all or none')
    .argument('[task...]', TASK_HELP)
    .option('--all', 'every done task that is not merged yet')
    .option(
      '--into <branch>',
      'this branch (default: the one that the repository has checked out)',
      parseText,
    )
    .addOption(byOption())
    .action((tasks: string[], flags: MergeFlags, command: Command) => {
      if (Boolean(flags.all) === tasks.length > 0)
        command.error('error: name the tasks to merge, or give --all');
      return withBoard(command, async (invocation) =>
        (await import('../board/merge.js')).merge(invocation, tasks, flags),
      );
    });

  humanVerb(group, 'request-changes', 'send a task in review back to the workers')
    .requiredOption('--feedback <text>', 'for the next worker', parseText)
    .action((task: string, { feedback }: { feedback: string }, command: Command) =>
      steer(command, task, { verb: 'requestChanges', feedback }),
    );

  humanVerb(group, 'cancel', 'give up an unfinished task')
    .option('--reason <text>', 'why, for the journal')
    .action((task: string, { reason }: { reason?: string }, command: Command) =>
      steer(command, task, { verb: 'cancel', reason }),
    );

  humanVerb(group, 'archive', 'put a finished task away, and clean up its workspace').action(
    (task: string, _options: unknown, command: Command) => steer(command, task, { verb: 'archive' }),
  );
}

function humanVerb(group: Command, name: string, description: string): Command {
  return group
    .command(name)
    .description(description)
    .argument('<task>', TASK_HELP, parseText)
    .addOption(byOption());
}

function steer(command: Command, task: string, action: TaskAction): Promise<void> {
  return withBoard(command, (invocation) => actOn(invocation, task, action, command.opts<ByOptions>().by));
}

function namedOrOwnTask(command: Command): string {
  return (
    command.args[0] ?? ownTask() ?? command.error('error: name the task. Only a worker has one of its own')
  );
}

function attemptNameOf(command: Command): AttemptName {
  return { task: namedOrOwnTask(command), token: command.opts<{ attempt?: string }>().attempt };
}
