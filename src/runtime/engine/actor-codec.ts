import type { AnyStateMachine, StateValue } from 'xstate';
import * as z from 'zod';
import { describeIssues } from '../arguments.js';
import { HandraiseError, toError } from '../error.js';
import { actorKey, isOfKind, type ActorKind, type Address, type StoredActor } from './actor-kind.js';
import { persist, restore, type Step } from './step.js';
import type { ActorRow } from './store.js';

const REMEMBERED_ACTORS = 2000;

const persistedSnapshot = z.looseObject({
  status: z.enum(['active', 'done']),
  value: z.json(),
  context: z.unknown(),
  children: z.strictObject({}),
});

const storedTimers = z.array(
  z.object({ id: z.string(), dueAt: z.number(), event: z.looseObject({ type: z.string() }) }),
);

/** Turns actors into rows and back. */
export class ActorCodec {
  /** Keyed by id but trusted only when the stored text is the same, so it never needs invalidating. */
  readonly #recent = new Map<string, StoredActor>();

  encode<M extends AnyStateMachine>(
    { kind, id, createdSeq }: Address<M> & { createdSeq: number },
    step: Step,
  ): StoredActor<M> {
    const row: ActorRow = {
      kind: kind.machine.id,
      id,
      createdSeq,
      version: kind.version,
      snapshot: JSON.stringify(persist(step.snapshot)),
      timers: JSON.stringify(step.timers),
      dueAt: step.timers[0]?.dueAt ?? null,
      state: statePath(step.snapshot),
      session: null,
      key: null,
      group: null,
      rank: null,
      lane: null,
    };
    const actor = this.#remember(kind, row, step);
    const { session = null, key = null, group = null, rank = null, lane = null } = kind.index(actor.snapshot);
    Object.assign(row, { session, key, group, rank, lane });
    return actor;
  }

  /** Throws `actor_damaged`. */
  decode<M extends AnyStateMachine>(kind: ActorKind<M>, row: ActorRow): StoredActor<M> {
    const known = this.#recent.get(actorKey(row.kind, row.id));
    if (known && isOfKind(known, kind) && holdSameActor(known.row, row)) return known;
    try {
      if (row.version !== kind.version) {
        throw new Error(
          `it was written by version ${row.version} of its chart, and this is version ${kind.version}`,
        );
      }
      const persisted = persistedSnapshot.parse(JSON.parse(row.snapshot));
      kind.checkContext(persisted.context);
      const timers = storedTimers.parse(JSON.parse(row.timers));
      if ((timers[0]?.dueAt ?? null) !== row.dueAt) throw new Error('its timers do not match its due time');
      const snapshot = restore(kind.machine, { ...persisted, output: undefined, error: undefined });
      if (statePath(snapshot) !== row.state)
        throw new Error(`it is listed as "${row.state}", and its snapshot disagrees`);
      return this.#remember(kind, row, { snapshot, timers });
    } catch (cause) {
      throw damagedActor(row, cause);
    }
  }

  #remember<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    row: ActorRow,
    { snapshot, timers }: Omit<Step, 'facts'>,
  ): StoredActor<M> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- both callers got the snapshot from this kind's machine
    const actor = { kind, id: row.id, snapshot, timers, row } as StoredActor<M>;
    if (this.#recent.size >= REMEMBERED_ACTORS) this.#recent.clear();
    this.#recent.set(actorKey(row.kind, row.id), actor);
    return actor;
  }
}

export function damagedActor({ kind, id }: { kind: string; id: string }, cause: unknown): HandraiseError {
  const why = cause instanceof z.ZodError ? describeIssues(cause, 'snapshot') : toError(cause).message;
  return new HandraiseError(
    'actor_damaged',
    `Cannot use ${kind} ${id}: ${why.replace(/\.$/, '')}. Its data is untouched, and everything else goes on ` +
      'without it. If another version of handraise wrote it, use that version.',
    { cause },
  );
}

/** For an actor that was seen in the store, and is there no longer. */
export function vanished(kind: ActorKind, id: string): never {
  throw new HandraiseError(
    'actor_damaged',
    `Cannot use ${kind.machine.id} ${id}: something has removed it from the store.`,
  );
}

function holdSameActor(a: ActorRow, b: ActorRow): boolean {
  return (
    a.snapshot === b.snapshot &&
    a.timers === b.timers &&
    a.dueAt === b.dueAt &&
    a.state === b.state &&
    a.version === b.version &&
    a.createdSeq === b.createdSeq
  );
}

/** Such as `running.leased`. The path stops at a parallel state. */
export function statePath({ value }: { value: StateValue }): string {
  if (typeof value === 'string') return value;
  const [only, ...others] = Object.entries(value);
  if (!only || others.length > 0) return '';
  const rest = statePath({ value: only[1] ?? '' });
  return rest ? `${only[0]}.${rest}` : only[0];
}
