import * as z from 'zod';
import { HandraiseError } from '../../../base/error.js';
import { formatDuration } from '../../../base/format-time.js';
import type { ProcessIdentity, Verdict } from '../../../machines/owner.js';
import type { Processes } from '../../engine/processes.js';
import type { ActorRow } from '../../engine/store.js';
import type { Finding } from '../../engine/store-upkeep.js';
import { workOfFormat1, type Work } from './format-1-work.js';

export type OlderRow = Pick<ActorRow, 'createdSeq' | 'id' | 'snapshot' | 'timers'>;

/** A store that has yet to be migrated. Today's readers may need tables or indexes that it lacks. */
export interface OlderStore {
  /** Its name in messages. */
  label: string;
  format: number;
  /** By the clock that its leases go by. */
  now(): Promise<number>;
  /** Oldest first. */
  rows(query: { kind: string; state: string; createdAfter: number; limit: number }): Promise<OlderRow[]>;
}

const ROWS_AT_ONCE = 200;
const MOST_NAMED = 20;

const LET_IT_END =
  'Let that work finish, or stop it, and try again. Until then, the release that started it can still use the store.';

const storedSnapshot = z.object({ context: z.unknown() });
const storedTimers = z.array(z.object({ id: z.string(), dueAt: z.number() }));

/** Finds the work that a migration would strand, since its holder could no longer write. It only reads. */
export class WorkUnderWay {
  readonly #store: OlderStore;
  readonly #processes: Processes;
  /** A second look, under the write lock, probes only the processes that are new since the first. */
  readonly #verdicts = new Map<string, Verdict>();

  constructor(store: OlderStore, processes: Processes) {
    this.#store = store;
    this.#processes = processes;
  }

  /** Throws `store_in_use` if there is any. */
  async refuseAny(): Promise<void> {
    const list = await this.#list();
    if (!list) return;
    const { label, format } = this.#store;
    throw new HandraiseError(
      'store_in_use',
      `The store at ${label} has format ${format}, and migrating it would cut off what an earlier release ` +
        `has under way: ${list}. It is untouched. ${LET_IT_END}`,
    );
  }

  /** What doctor says of the store. */
  async findings(): Promise<Finding[]> {
    const { label, format } = this.#store;
    const isOlder: Finding = {
      severity: 'warning',
      message: `The store at ${label} has format ${format}, from an earlier release, so its actors were not checked.`,
      mend: 'Back it up, and stop the programs of that release. Any other command then migrates it, and they can no longer use it.',
    };
    const list = await this.#list();
    if (!list) return [isOlder];
    const message = `It cannot be migrated while an earlier release has this under way: ${list}.`;
    return [isOlder, { severity: 'problem', message, mend: LET_IT_END }];
  }

  async #list(): Promise<string> {
    const now = await this.#store.now();
    const named: string[] = [];
    let count = 0;
    for await (const work of workIn(this.#store)) {
      const sign = await this.#signOfLife(work, now);
      if (sign && ++count <= MOST_NAMED) named.push(`${work.name} (${sign})`);
    }
    if (count > MOST_NAMED) named.push(`and ${count - MOST_NAMED} more`);
    return named.join('; ');
  }

  async #signOfLife({ processes, lease }: Work, now: number): Promise<string | undefined> {
    const verdicts = await Promise.all(processes.map((identity) => this.#probe(identity)));
    const pidsThatAre = (verdict: Verdict) =>
      processes.flatMap(({ pid, host }, index) =>
        verdicts[index] === verdict ? `pid ${pid} on ${host}` : [],
      );
    const [alive, unseen] = [pidsThatAre('alive'), pidsThatAre('unknown')];
    if (alive.length > 0) return alive.join(' and ');
    if (!lease || (processes.length > 0 && unseen.length === 0)) return undefined;

    const leftMs = lease.endsAt - now;
    // A live holder renews by this same clock. An end far beyond the lease's length was set by another, and tells nothing.
    if (leftMs <= 0 || leftMs > 2 * lease.lengthMs) return undefined;
    const holder = unseen.join(' and ') || 'an agent over HTTP';
    return `${holder}, which cannot be checked from here, and has ${formatDuration(leftMs)} of its lease left`;
  }

  async #probe(identity: ProcessIdentity): Promise<Verdict> {
    const key = JSON.stringify(identity);
    const verdict = this.#verdicts.get(key) ?? (await this.#processes.probe(identity));
    this.#verdicts.set(key, verdict);
    return verdict;
  }
}

async function* workIn(store: OlderStore): AsyncGenerator<Work> {
  for (const [kind, { states }] of Object.entries(workOfFormat1)) {
    for (const state of states) {
      for (let createdAfter: number | undefined = 0; createdAfter !== undefined;) {
        const rows: OlderRow[] = await store.rows({ kind, state, createdAfter, limit: ROWS_AT_ONCE });
        yield* rows.flatMap((row) => workOf(kind, row) ?? []);
        createdAfter = rows[ROWS_AT_ONCE - 1]?.createdSeq;
      }
    }
  }
}

function workOf(kind: string, row: OlderRow): Work | undefined {
  try {
    const { context } = storedSnapshot.parse(JSON.parse(row.snapshot));
    const timers = storedTimers.parse(JSON.parse(row.timers));
    const timer = (delay: string) => timers.find(({ id }) => id.startsWith(`xstate.after.${delay}.`))?.dueAt;
    return workOfFormat1[kind]?.read(row.id, context, timer);
  } catch {
    // A damaged actor takes no report in any release.
    return undefined;
  }
}
