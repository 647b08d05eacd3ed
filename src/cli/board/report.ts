import type { Attempt, AttemptReceipt, ClaimOptions } from '../../index.js';
import { shellLine } from '../../text/shell-line.js';
import { EXIT, Refusal } from '../exit.js';
import { note, print, printJson, printText } from '../output/print.js';
import { actOn } from './actions.js';
import { boardLine, findTask, ownTask, requireTask, type BoardInvocation } from './lookup.js';
import { nextSteps } from './next-steps.js';
import { labelOf } from './wording.js';

/** An attempt, as a command line names it. A worker's environment has the token. */
export interface AttemptName {
  task: string;
  token?: string;
}

export async function claim(
  { board, json }: BoardInvocation,
  options: Omit<ClaimOptions, 'detached'>,
): Promise<number> {
  const result = await board.claim({ ...options, detached: true });
  if (json) printJson(result);
  if (result.status === 'empty') {
    note(
      `No task is ready${options.assignee ? ` for ${options.assignee}` : ''} on the board "${board.name}".`,
    );
    return EXIT.failed;
  }
  if (json) return EXIT.done;
  const { attempt } = result;
  const variables = [
    `HANDRAISE_BOARD=${board.name}`,
    `HANDRAISE_TASK=${attempt.task.id}`,
    `HANDRAISE_ATTEMPT=${attempt.token}`,
    `HANDRAISE_SESSION=${attempt.task.session}`,
  ];
  print([[shellLine(['export', ...variables])], []]);
  printText(await attempt.briefing());
  note(`Claimed ${labelOf(attempt.task)}. The claim lasts while "handraise task heartbeat" renews it.`);
  return EXIT.done;
}

export async function printBriefing(invocation: BoardInvocation, name: AttemptName): Promise<number> {
  const briefing = await (await attemptOf(invocation, name)).briefing();
  if (invocation.json) printJson(briefing);
  else printText(briefing);
  return EXIT.done;
}

export async function report(
  invocation: BoardInvocation,
  name: AttemptName,
  send: (attempt: Attempt) => Promise<AttemptReceipt>,
): Promise<number> {
  const attempt = await attemptOf(invocation, name);
  const receipt = await send(attempt);
  const task = await requireTask(invocation.board, attempt.task.id);
  const stateNow = `The state of ${labelOf(task)} is ${task.state}.`;

  if (invocation.json) printJson(receipt);
  if (receipt.status === 'stale')
    note(`Nothing has changed: that attempt is over, or the token is not this task's. ${stateNow}`);
  else if (receipt.status === 'blocked')
    note(`Nobody answered a prompt of this attempt, so the task waits for a human instead. ${stateNow}`);
  else if (!invocation.json)
    print([[`Recorded. ${task.checking ? 'Exit now: the work is then committed and checked.' : stateNow}`]]);
  return receipt.status === 'recorded' ? EXIT.done : EXIT.failed;
}

/** With a token the attempt blocks its own task, so a stale worker's block is refused. */
export async function block(
  invocation: BoardInvocation,
  name: AttemptName,
  { reason, by }: { reason: string; by?: string },
): Promise<number> {
  const task = await findTask(invocation.board, name.task);
  return task && tokenFor(task.id, name)
    ? report(invocation, name, (attempt) => attempt.block({ reason }))
    : actOn(invocation, name.task, { verb: 'block', reason }, by);
}

function tokenFor(id: string, { task, token }: AttemptName): string | undefined {
  const isOwn = ownTask() === id || ownTask() === task;
  return token ?? ((isOwn && process.env.HANDRAISE_ATTEMPT) || undefined);
}

async function attemptOf(invocation: BoardInvocation, name: AttemptName): Promise<Attempt> {
  const task = await requireTask(invocation.board, name.task);
  const token = tokenFor(task.id, name);
  if (token) return invocation.board.attempt(task.id, token);

  const needsToken =
    'This needs the token of an attempt: give --attempt TOKEN, as "handraise task claim" prints it. ' +
    `The state of ${labelOf(task)} is ${task.state}.`;
  if (task.state === 'done' || task.state === 'cancelled' || task.state === 'archived')
    throw new Refusal(needsToken);
  const line = (...words: string[]) => boardLine(invocation, 'task', ...words);
  throw new Refusal(`${needsToken} A human can instead:`, [
    ...new Set([
      ...nextSteps(invocation, task),
      ...(task.block ? [] : [line('block', task.id, '--reason', 'TEXT')]),
      line('cancel', task.id),
    ]),
  ]);
}
