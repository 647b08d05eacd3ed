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
  .subscribe(({ id, to, reason = '' }) => say(`${keys.get(id)?.padEnd(8)} ${to.padEnd(8)} ${reason}`.trim()));

// Workers outlive a dispatcher that just dies. With the signal, Ctrl-C ends them too.
const interrupted = new AbortController();
for (;;) {
  const interrupt = () => interrupted.abort();
  process.once('SIGINT', interrupt);
  const { status } = await board.work({ command, drain: true, signal: interrupted.signal });
  process.off('SIGINT', interrupt);
  if (status === 'stopped') process.exit(130);

  const [blocked] = await board.list({ state: 'blocked' });
  if (!blocked) break;
  await untilAnswered(blocked);
}
narration.unsubscribe();

if ((await board.get('readme'))?.state === 'done') {
  say(`\nThe last task's branch has everyone's work:\n`);
  say(git('log', '--graph', '--format=%s', `handraise/${ids.readme}`));
}
await hr.close();

/** The answer may come from this terminal or from any other. */
async function untilAnswered({ id, key = id, title }: Task): Promise<void> {
  say(`\nNothing else can move, and "${title}" stays blocked until you answer. From another terminal:`);
  say(
    `    ${commandLine(['npx', 'handraise', 'task', 'unblock', key, '--note', 'Apache-2.0', '--home', home])}`,
  );

  const over = new AbortController();
  const answered = firstValueFrom(
    hr.events({ id, after: 0 }).pipe(
      concatMap(() => board.get(id)),
      filter((task) => task?.state !== 'blocked'),
    ),
  ).finally(() => over.abort());
  const answer = await readAnswer('  Or here. Which license? ', /.+/, over.signal);
  if (answer) await board.unblock(id, { note: answer[0] });
  await answered;
}
