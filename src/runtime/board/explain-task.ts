import { isoTime, type IsoTime } from '../../base/format-time.js';
import type { Orphan } from './orphans.js';
import type { StoredTask } from './task-kind.js';

/** Why a task is where it is, and what would move it, as sentences for people. */
export interface Standing {
  why: string;
  /** What would move it. */
  next: string;
  /** When it moves by itself, if a timer will move it. */
  until?: IsoTime;
}

interface TaskFacts {
  waitingOn: readonly { id: string; key?: string; state: string }[];
  attempt?: { overdue?: true; prompts: readonly string[] };
  pause?: { agent: string; reason: string; until?: IsoTime; task: string };
}

const NAMED_PARENTS = 5;

/** What would move the task follows on the same line. */
const asSentence = (text: string) => text.trim().replace(/(?<![.!?])$/, '.');

/** @internal */
export function standingOf(
  { id: taskId, snapshot, timers }: StoredTask,
  { waitingOn, attempt, pause }: TaskFacts,
  orphan?: Orphan,
): Standing | undefined {
  const { spec, block, spent, terms, mergeWasCutShort, merged } = snapshot.context;
  const then = () => isoTime(timers.find(({ id }) => id.startsWith('xstate.after'))?.dueAt ?? 0);

  if (pause) {
    const unblock = `unblock ${pause.task === taskId ? 'it' : pause.task}`;
    return {
      why: block?.reason ?? `${pause.agent} is paused by a usage limit. ${asSentence(pause.reason)}`,
      next: pause.until
        ? `It goes on at ${pause.until}, or ${unblock} to end the pause now.`
        : `To end the pause, ${unblock}.`,
      until: pause.until,
    };
  }
  if (snapshot.matches({ scheduled: 'forItsTime' }))
    return { why: 'It is scheduled.', next: `Its time comes at ${then()}.`, until: then() };
  if (snapshot.matches({ scheduled: 'rateLimited' })) {
    return {
      why: `Its worker met a rate limit (${spent.rateLimits} of ${terms?.rateLimits} times).`,
      next: `It is tried again at ${then()}.`,
      until: then(),
    };
  }
  if (snapshot.matches('todo') || snapshot.matches({ blocked: { breaker: 'cooled' } }))
    return waitingForParents(waitingOn);
  // A worker that is alive still hears the answer to its prompt.
  if (orphan && (orphan.hasExited || !attempt?.prompts.length)) {
    return {
      why: `Its dispatcher is gone, and its worker ${orphan.hasExited ? 'has exited' : 'goes on unwatched'}.`,
      next: `Start "handraise work" for this board on ${orphan.host}, which takes over.`,
    };
  }
  if (snapshot.matches({ ready: 'workerLingers' })) {
    return {
      why: 'Its last worker has not exited yet.',
      next: 'It can be claimed as soon as that has ended.',
    };
  }
  if (snapshot.matches('ready')) {
    return {
      why: 'Nobody has claimed it.',
      next: `It needs a free slot of a dispatcher${spec.assignee ? ` that has a worker for "${spec.assignee}"` : ''}.`,
    };
  }
  if (snapshot.matches({ running: { checking: 'workerLingers' } }))
    return {
      why: 'Its worker has reported.',
      next: 'Its work is committed and checked once that has exited.',
    };
  if (snapshot.hasTag('checkable'))
    return {
      why: 'Its work waits to be committed and checked.',
      next: 'It needs a dispatcher for its assignee, where its worker ran.',
    };
  if (snapshot.matches({ running: 'checking' }))
    return { why: 'Its work is being committed and checked.', next: 'It goes on when that is over.' };
  if (attempt?.prompts.length)
    return { why: 'Its worker waits on a human.', next: `Answer prompt ${attempt.prompts.join(', ')}.` };
  if (attempt?.overdue)
    return {
      why: 'Its claimer is alive, and has sent no heartbeat in time.',
      next: 'Wait, end that process, or block the task.',
    };
  // A merge of all takes in the tasks that are merged already, and one that is cut short leaves those as they were.
  if (snapshot.matches({ done: 'atRest' }) && mergeWasCutShort && !merged)
    return {
      why: 'Its merge was cut short.',
      next: 'Merge it again. Work that has already arrived is not merged twice.',
    };
  if (snapshot.matches('review'))
    return { why: 'It waits for review.', next: 'Accept it, or request changes.' };
  if (block && snapshot.matches({ blocked: 'breaker' }))
    return {
      why: block.reason,
      next: `It gets one more try at ${then()}, or unblock it now.`,
      until: then(),
    };
  if (block?.missed?.isQuestion)
    return { why: block.reason, next: 'Unblock it, with your answer as the note.' };
  if (block)
    return {
      why: block.reason,
      next:
        block.missed && !block.missed.hadApprovers
          ? 'Unblock it, with that call approved or not.'
          : 'Only an unblock moves it.',
    };
  return undefined;
}

function waitingForParents(parents: TaskFacts['waitingOn']): Standing {
  const named = parents.slice(0, NAMED_PARENTS).map(({ id, key, state }) => `${key ?? id} (${state})`);
  if (parents.length > NAMED_PARENTS) named.push(`${parents.length - NAMED_PARENTS} more`);
  const never = parents.find(({ state }) => state === 'cancelled' || state === 'archived');
  return {
    why: `It waits for ${named.join(', ')}.`,
    next: never
      ? `${never.key ?? never.id} was cancelled, and will never be done. Unlink it, or cancel this task.`
      : 'It goes on when they are done.',
  };
}
