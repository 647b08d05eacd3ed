// Workers change one repository in parallel. Start them with `npm run example:board`, and read plan.yaml first.
import { fileURLToPath } from 'node:url';
import { open, type Task } from 'handraise';
import { concatMap, filter, firstValueFrom } from 'rxjs';
import { commandLine, readAnswer, say } from '../agent-loop/terminal.js';
import { git, home, plan, repository } from './project.js';

const worker = fileURLToPath(new URL('worker.ts', import.meta.url));
const command = [process.execPath, '--import', import.meta.resolve('tsx'), worker];

const hr = await open({ home });
const board = hr.board();
const { ids } = await board.load(plan);
const keys = new Map(Object.entries(ids).map(([key, id]) => [id, key]));
say(`${keys.size} tasks, each in its own worktree of ${repository}\n`);

const narration = hr
  .events({ kind: 'task' })
  .pipe(filter(({ from, to }) => from !== to))
  .subscribe(({ id, to, reason = '' }) =>
    say(`${keys.get(id)?.padEnd(8)} ${to.padEnd(8)} ${reason.split('\n')[0]}`.trim()),
  );

// Workers outlive a dispatcher that just dies. With the signal, Ctrl-C ends them too.
const interrupted = new AbortController();
for (;;) {
  const interrupt = () => interrupted.abort();
  process.once('SIGINT', interrupt);
  const { status } = await board.work({ command, drain: true, signal: interrupted.signal });
  process.off('SIGINT', interrupt);
  if (status === 'stopped') process.exit(130);

  const [waiting] = await board.list({ state: ['blocked', 'review'] });
  if (!waiting) break;
  await (waiting.state === 'review' ? review(waiting) : unblock(waiting));
}
narration.unsubscribe();

// The same as `handraise task merge --all`.
const merge = await board.merge({ all: true });
say(
  merge.status === 'merged'
    ? `\nMerged ${merge.tasks.length} tasks, so main has everyone's work:\n`
    : merge.reason,
);
say(git('log', '--graph', '--format=%s', 'main'));
await hr.close();

function unblock(task: Task): Promise<void> {
  say(`\nNothing else can move, and "${task.title}" stays blocked until you answer.`);
  return untilAnswered(task, ['unblock', '--note', 'Apache-2.0'], 'Which license?', /.+/, (note) =>
    board.unblock(task.id, { note }),
  );
}

async function review(task: Task): Promise<void> {
  const { commit, own } = (await board.diff(task.id)) ?? {};
  say(`\n"${task.title}" waits for your review. These are its own changes, without its parents':\n`);
  for (const line of own?.patch.split('\n') ?? []) say(`    ${line}`);
  await untilAnswered(task, ['accept'], 'Accept it? [y]', /^y/i, () => board.accept(task.id, { commit }));
}

/** The answer may come from this terminal or from any other. */
async function untilAnswered(
  { id, key = id, state }: Task,
  [verb, ...flags]: [string, ...string[]],
  question: string,
  form: RegExp,
  send: (answer: string) => Promise<unknown>,
): Promise<void> {
  say('From another terminal:');
  say(`    ${commandLine(['npx', 'handraise', 'task', verb, key, ...flags, '--home', home])}`);

  const over = new AbortController();
  const answered = firstValueFrom(
    hr.events({ id, after: 0 }).pipe(
      concatMap(() => board.get(id)),
      filter((task) => task?.state !== state),
    ),
  ).finally(() => over.abort());
  const answer = await readAnswer(`  Or here. ${question} `, form, over.signal);
  if (answer) await send(answer[0]);
  await answered;
}
