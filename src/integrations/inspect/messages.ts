import type { createInspector, StatelyInspectionEvent } from '@statelyai/inspect';
import type { ActorSnapshot, JournalEvent } from '../../index.js';
import { chartWithoutCredentials, withoutCredentials } from './credentials.js';

const MOST_VALUE_BYTES = 64 * 1024;

export const nameOf = ({ kind, id }: { kind: string; id: string }): string => `${kind}/${id}`;

/** Where an actor stands in its tree, by the names of the others. */
export interface Position {
  rootId: string;
  parentId?: string;
  /** What its parent calls it. */
  name?: string;
}

/** Turns stored actors into the protocol of @statelyai/inspect. Nothing reaches a viewer by another way. */
export class Messages {
  readonly #stately: ReturnType<typeof createInspector>;
  #made: StatelyInspectionEvent | undefined;

  constructor(create: typeof createInspector) {
    this.#stately = create({ send: (message) => void (this.#made = message) });
  }

  introduction(actor: ActorSnapshot, position: Position, chart: object): string {
    this.#stately.actor(nameOf(actor), snapshotOf(actor));
    // The package takes a definition and a parent only from a live actor, and cuts the definition off ten levels down.
    const definition = JSON.stringify(chartWithoutCredentials({ ...chart, context: undefined }));
    return JSON.stringify({ ...this.#made, ...position, definition });
  }

  event(entry: JournalEvent, rootId: string): string {
    const { sender } = entry;
    // A message that is left to wait is drawn once, when it is handled.
    const source = sender && entry.event !== 'handraise.post' ? nameOf(sender) : undefined;
    this.#stately.event(nameOf(entry), eventOf(entry), { source });
    return JSON.stringify({ ...this.#made, rootId });
  }

  /** Only the latest snapshot is stored, so `last` is the last of the events that led to it. */
  snapshot(actor: ActorSnapshot, rootId: string, last?: JournalEvent): string {
    const event = last ? eventOf(last) : { type: 'xstate.init' };
    this.#stately.snapshot(nameOf(actor), snapshotOf(actor), { event });
    return JSON.stringify({ ...this.#made, rootId });
  }
}

function eventOf({ kind, event, at, by, receipt, waiting, payload, payloadBytes }: JournalEvent) {
  const isMail = kind === 'handraise-activity' && waiting !== undefined;
  const fields = payloadBytes
    ? { omitted: `The payload has ${payloadBytes} bytes.` }
    : withoutCredentials(payload);
  return Object.assign({ at, by, receipt, waiting: isMail ? undefined : waiting }, fields, {
    type: isMail ? waiting : event,
  });
}

function snapshotOf({ snapshot, children = [] }: ActorSnapshot) {
  const { status, value, context, error }: ActorSnapshot['snapshot'] & { value?: unknown; error?: unknown } =
    snapshot;
  return {
    status,
    value,
    context: shown('context', context ?? {}),
    error: error === undefined ? undefined : shown('error', error),
    // As a live snapshot gives them.
    children: Object.fromEntries(children.map(({ name }) => [name, { xstate$$type: 1, id: name }])),
  };
}

function shown(what: string, value: unknown): unknown {
  return Buffer.byteLength(JSON.stringify(value)) > MOST_VALUE_BYTES
    ? { omitted: `The ${what} is over ${MOST_VALUE_BYTES / 1024} KiB.` }
    : withoutCredentials(value);
}
