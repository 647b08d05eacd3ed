import { formatDuration } from '../../base/format-time.js';
import type { Owner } from '../../machines/owner.js';
import { ActorCodec } from '../engine/actor-codec.js';
import { isOfKind, statesTagged, type StoredActor } from '../engine/actor-kind.js';
import { ActorReader, type ReaderContext } from '../engine/actor-reader.js';
import { actorPages } from '../engine/pages.js';
import { probe, type Processes } from '../engine/processes.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import type { Trouble } from '../engine/store-upkeep.js';
import { jobKind } from '../jobs/job-kind.js';
import { builtInKinds } from '../kinds.js';
import { damageTo, isOwnKind } from './damage.js';

// These only read. Unlike the engine's reads, they fire no timer and free no owner.

/** A process that has the machine would have fired it by then. */
const TIMER_GRACE_MS = 10_000;

const HOW_TO_DISCARD: Record<string, string | undefined> = {
  prompt: 'Find out whether its call has run. If you accept that it could then run again, discard it',
  job: 'Make sure that its command has ended, and then discard it',
  conch: 'To start it afresh, with no turn and no queue, discard it',
  task: 'Discard it, and then add it again or unlink its children',
};

const READ_THAT_FREES: Record<string, string | undefined> = {
  prompt: '"handraise prompts" marks the call as unknown. Then settle it.',
  conch: '"handraise conch status" frees its turn, unless a human is awaited.',
  task: '"handraise task list" counts the attempt as failed.',
  job: 'Start "handraise work" on its board, or call pool.recover(). That takes it over, or settles it.',
};

/** `commandFor` gives a line that reaches this store. */
export interface Patient {
  store: StoreReader;
  processes: Processes;
  now: number;
  commandFor(words: string[]): string;
}

// Damage has a check of its own.
const quietContext = (): ReaderContext => ({ codec: new ActorCodec(), warn() {} });

export async function* damagedActors(patient: Patient): AsyncGenerator<Trouble> {
  const { store } = patient;
  const context = quietContext();
  const look = async (row: ActorRow): Promise<Trouble[]> => {
    const { kind, id, changedSeq } = row;
    const damage = await damageTo(row, store, context);
    // A prune may have taken its payloads since it was read.
    if (!damage || (await store.getActor(kind, id))?.changedSeq !== changedSeq) return [];
    const line = patient.commandFor(['discard', kind, id, ...(kind === 'prompt' ? ['--may-run-again'] : [])]);
    return [
      {
        severity: 'problem',
        message: damage.message,
        mend: `${HOW_TO_DISCARD[kind] ?? 'Discard it'}: ${line}`,
      },
    ];
  };
  for await (const page of actorPages(store)) yield* (await Promise.all(page.map(look))).flat();
}

export async function* overdueTimers({ store, now }: Patient): AsyncGenerator<Trouble> {
  const seen: string[] = [];
  for (;;) {
    const [timer] = await store.soonestTimers(1, seen);
    if (!timer || timer.dueAt > now - TIMER_GRACE_MS) return;
    seen.push(timer.kind);
    // Whoever next opens the store fires those.
    if (isOwnKind(timer.kind)) continue;
    yield {
      severity: 'problem',
      message: `No running process has the machine "${timer.kind}": a timer of ${timer.id} is overdue by ${formatDuration(now - timer.dueAt)}.`,
      mend: 'Start a program that passes that machine to hr.actors(). Its timers then fire, in order.',
    };
  }
}

export async function* troubledOwners(patient: Patient): AsyncGenerator<Trouble> {
  const reader = new ActorReader(patient.store, quietContext());
  for (const kind of builtInKinds) {
    for (const actor of await reader.find(kind, { states: statesTagged(kind.machine, 'owned') })) {
      for (const owner of kind.owners?.(actor.snapshot) ?? [])
        yield* await troubleWith(patient, actor, owner);
    }
  }
}

async function troubleWith(
  { processes, now }: Patient,
  actor: StoredActor,
  owner: Owner,
): Promise<Trouble[]> {
  const { kind, id } = actor.row;
  const { verdict } = await probe(processes, owner);
  const who =
    owner.processes.map(({ pid, host }) => `pid ${pid} on ${host}`).join(' and ') ||
    'an agent with no process';
  const subject = `The owner of ${kind} ${id}, ${who},`;
  if (verdict === 'gone') {
    const mend =
      READ_THAT_FREES[kind] ??
      'Any command that sends notifications, such as "handraise serve", tries again.';
    return [{ severity: 'problem', message: `${subject} is gone.`, mend }];
  }
  if (isOverdue(actor, now)) {
    const mend =
      verdict === 'alive'
        ? 'It is alive, and may be suspended or stuck. Resume it, or end it.'
        : 'It cannot be checked from here, so it counts as lost. Make sure that it has ended.';
    return [{ severity: 'problem', message: `${subject} has let its lease lapse.`, mend }];
  }
  if (verdict === 'alive') return [];
  const mend = 'Nothing, while it renews its lease. Run doctor where it runs to learn more.';
  return [{ severity: 'warning', message: `${subject} cannot be checked from here.`, mend }];
}

/** With no process about, the timer of a lease has not fired. A job has no such timer. */
function isOverdue(actor: StoredActor, now: number): boolean {
  const { state, dueAt } = actor.row;
  if (isOfKind(actor, jobKind)) return actor.snapshot.context.leaseEndsAt < now;
  return state.endsWith('.overdue') || (state.endsWith('.leased') && (dueAt ?? Infinity) < now);
}
