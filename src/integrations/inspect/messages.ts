import type { createInspector, StatelyInspectionEvent } from '@statelyai/inspect';
import type { ActorSnapshot, JournalEvent } from '../../index.js';

const MOST_CONTEXT_BYTES = 64 * 1024;
const SECRET_NAME = /token|secret|password|api[-_]?key/i;

/** As much of a journal entry as is shown. */
export type ShownEvent = Pick<JournalEvent, 'event' | 'at' | 'by' | 'receipt'>;

export const nameOf = ({ kind, id }: { kind: string; id: string }): string => `${kind}/${id}`;

/** Turns stored actors into the protocol of @statelyai/inspect. Nothing reaches a viewer by another way. */
export class Messages {
  readonly #made: StatelyInspectionEvent[] = [];
  readonly #stately: ReturnType<typeof createInspector>;

  constructor(create: typeof createInspector) {
    this.#stately = create({ send: (message) => void this.#made.push(message) });
  }

  /** Given `chart`, it first introduces the actor. Only the latest snapshot is stored, so all the events share it. */
  about(actor: ActorSnapshot, entries: readonly ShownEvent[], chart?: object): string[] {
    const name = nameOf(actor);
    const snapshot = { ...actor.snapshot, context: shown(actor.snapshot.context), output: undefined };
    const events = entries.map(({ event, ...details }) => ({ type: event, ...details }));
    if (chart) this.#stately.actor(name, snapshot);
    for (const event of events) this.#stately.event(name, event);
    this.#stately.snapshot(name, snapshot, { event: events.at(-1) ?? { type: 'xstate.init' } });

    // The package takes a definition only from a live actor, and cuts it off ten levels down.
    const definition = chart && JSON.stringify({ ...chart, context: undefined });
    return this.#made
      .splice(0)
      .map((message) =>
        JSON.stringify({ ...message, rootId: name, ...(message.type === '@xstate.actor' && { definition }) }),
      );
  }
}

/** The runtime has hidden its own tokens. A user's machine may hold others, and the viewer is another site's code. */
function shown(context: unknown): unknown {
  const text = JSON.stringify(context ?? {}, (name, value: unknown) =>
    SECRET_NAME.test(name) && (typeof value === 'string' || (typeof value === 'object' && value !== null))
      ? 'hidden'
      : value,
  );
  return Buffer.byteLength(text) > MOST_CONTEXT_BYTES
    ? { omitted: `The context is over ${MOST_CONTEXT_BYTES / 1024} KiB.` }
    : JSON.parse(text);
}
