import { link, type Link } from '../engine/link.js';
import type { Transaction } from '../engine/transaction.js';
import { jobKind, type StoredJob } from '../jobs/job-kind.js';
import { approveOnce, cancelOpenPrompts, missedPrompt, revokeUnusedApprovals } from './attempt-prompts.js';
import { cutToFit } from './notes.js';
import { endPause } from './pauses.js';
import { readTasks, taskKind } from './task-kind.js';

/** How news travels between tasks, their workers' jobs and their prompts. */
export const boardLinks: Link[] = [
  link(taskKind, 'done', async ({ children }, { id: parent }, tx) => {
    // A child that was cancelled may have been pruned since.
    for await (const child of readTasks(tx, children, { skipsDamaged: true }))
      await tx.send(child, { type: 'parentDone', parent });
  }),

  link(taskKind, 'attemptEnded', async ({ job, windDownMs, keepsApproval }, task, tx) => {
    await cancelOpenPrompts(tx, task);
    if (!keepsApproval) await revokeUnusedApprovals(tx, task);
    if (job) await tx.sendTo({ kind: jobKind, id: job }, { type: 'windDown', afterMs: windDownMs });
  }),

  link(taskKind, 'overruled', ({ job }, _, tx) =>
    tx.sendTo(
      { kind: jobKind, id: job },
      { type: 'cancel', cause: 'cancelled', reason: 'Its task was blocked or cancelled.' },
    ),
  ),

  link(taskKind, 'workerGone', (_, task, tx) => cancelOpenPrompts(tx, task)),

  link(taskKind, 'workerAlive', ({ job }, _, tx) =>
    tx.sendTo({ kind: jobKind, id: job }, { type: 'heartbeat' }),
  ),

  link(taskKind, 'workerUnusable', ({ job, reason }, _, tx) =>
    tx.sendTo({ kind: jobKind, id: job }, { type: 'cancel', cause: 'cannotStart', reason }),
  ),

  link(taskKind, 'pauseEnded', ({ agent, by }, { snapshot }, tx) =>
    endPause(tx, snapshot.context.spec.board, agent, by),
  ),

  link(taskKind, 'approvedOnce', ({ prompt, by }, _, tx) => approveOnce(tx, prompt, by)),

  link(jobKind, 'settled', async ({ ending }, job, tx) => {
    const { task: id } = job.snapshot.context.request;
    const task = id === undefined ? undefined : await tx.get(taskKind, id);
    if (!task) return;
    const [text, missed] = [await finalOutputOf(tx, job), await missedPrompt(tx, task)];
    const errors = ending.exitCode === 0 ? undefined : await tx.payload(job, 'errorTail');
    await tx.send(task, { type: 'workerEnded', job: job.id, ending, text, errors, missed });
  }),
];

/** The end of a command's output, or what a handler returned. */
async function finalOutputOf(tx: Transaction, job: StoredJob): Promise<string | undefined> {
  const said: unknown = (await tx.payload(job, 'tail')) ?? (await tx.json(job, 'value'));
  const text = typeof said === 'string' || said === undefined ? said : JSON.stringify(said);
  return cutToFit(text?.trim() ?? '') || undefined;
}
