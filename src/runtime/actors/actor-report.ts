import { isoTime, type IsoTime } from '../../base/format-time.js';
import { taskKind } from '../board/task-kind.js';
import { keyOf, statesTagged, topStateOf } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import { toEvent, type JournalEvent } from '../engine/events.js';
import type { ActorName, ActorRow } from '../engine/store.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { journalled } from './delivery/messages.js';
import { activityKind, isActivity, type StoredActivity } from './invoked/activity-kind.js';
import {
  childrenOf,
  nameOf,
  readSaved,
  rootOf,
  sessionOf,
  type Message,
  type SavedActor,
} from './steps/saved-actor.js';

const MOST_MEMBERS = 1000;
const MOST_WAITING = 100;
const MOST_EVENTS = 20;

const LEFT = statesTagged(activityKind.machine, 'left');

/** A message or a timer that an actor has yet to handle. */
export interface Waiting extends Pick<JournalEvent, 'event' | 'payload' | 'payloadBytes' | 'sender'> {
  type: 'message' | 'timer';
  dueAt: IsoTime;
  /** Of a delayed send to another actor. */
  to?: ActorName;
  /** Its step has thrown. `question` is the id of the prompt that asks a human about that. */
  stuck?: { failures: number; error?: string; question?: string };
}

interface Branch extends ActorName {
  state: string;
  waiting: Waiting[];
  children: TreeMember[];
  /** How many of each are left out. */
  more?: { waiting: number; children: number };
}

/** A child or an activity. */
export interface TreeMember extends Branch {
  name: string;
  src: string;
  /** `state` is then only what the row is listed as, or empty. */
  fault?: 'damaged' | 'missing';
  /** The prompt or the task of an invoked request. */
  request?: ActorName & { state: string; title: string };
}

/** One of the users' actors with all that is below it, as a process without its machine can tell. */
export interface ActorReport extends Branch {
  status: string;
  context: unknown;
  output?: unknown;
  error?: unknown;
  parent?: ActorName;
  /** That of the whole tree's journal entries. */
  session: string;
  /** Its own latest. */
  events: JournalEvent[];
}

/** Throws `actor_damaged` for the actor itself, and marks any below it. */
export async function reportOn(engine: Engine, name: ActorName): Promise<ActorReport | undefined> {
  const reader = await engine.read();
  const row = await reader.row(name);
  if (!row) return undefined;
  const actor = readSaved(row);
  const { status, context, output, error, place } = actor.saved;
  const root = rootOf(actor);
  const left = await reader.find(activityKind, { keys: [keyOf(root)], states: LEFT }, MOST_MEMBERS);
  const branch = await new TreeWalk(engine, reader, left).branchOf(actor);
  const entries = [];
  for await (const entry of engine.history(row, 0)) if (entries.push(entry) > MOST_EVENTS) entries.shift();
  const events = entries.map((entry) => toEvent(entry, engine));
  const parent = place && nameOf(place.parent);
  return { ...branch, status, context, output, error, parent, session: sessionOf(root), events };
}

class TreeWalk {
  readonly #engine: Engine;
  readonly #reader: ActorReader;
  /** Calls whose state was left. No parent lists them, and yet they may be running. */
  readonly #left: StoredActivity[];
  #room = MOST_MEMBERS;

  constructor(engine: Engine, reader: ActorReader, left: StoredActivity[]) {
    this.#engine = engine;
    this.#reader = reader;
    this.#left = left;
  }

  async branchOf({ row, saved, timers }: SavedActor): Promise<Branch> {
    const left = this.#left.flatMap(({ row: its, snapshot: { context } }) => {
      const { parent, src, path } = context.work;
      return keyOf(parent) === keyOf(row) ? { ...nameOf(its), src, name: path.at(-1) ?? src } : [];
    });
    const all = [...childrenOf(saved), ...left];
    const shown = all.slice(0, this.#room);
    this.#room -= shown.length;
    const waiting = await Promise.all(timers.slice(0, MOST_WAITING).map((one) => this.#waiting(row, one)));
    const children = await Promise.all(shown.map((child) => this.#member(child)));
    const more = { waiting: timers.length - waiting.length, children: all.length - shown.length };
    return {
      ...nameOf(row),
      state: row.state,
      waiting,
      children,
      more: more.waiting + more.children > 0 ? more : undefined,
    };
  }

  async #member({
    kind,
    id,
    name,
    src,
  }: Pick<TreeMember, 'kind' | 'id' | 'name' | 'src'>): Promise<TreeMember> {
    const row = await this.#reader.row({ kind, id });
    const bare = { name, src, kind, id, state: row?.state ?? '', waiting: [], children: [] };
    if (!row) return { ...bare, fault: 'missing' };
    try {
      if (isActivity(row))
        return { ...bare, state: topStateOf(row.state), request: await this.#request(row) };
      const actor = readSaved(row);
      const { status } = actor.saved;
      // A child that was stopped, or has failed, is still listed in the state that it was in.
      return { name, src, ...(await this.branchOf(actor)), ...(status !== 'active' && { state: status }) };
    } catch (error) {
      return this.#reader.skipIfDamaged(error) ?? { ...bare, fault: 'damaged' };
    }
  }

  async #request(row: ActorRow): Promise<TreeMember['request']> {
    const { follows } = (await this.#reader.decode(activityKind, row)).snapshot.context;
    if (!follows) return undefined;
    const task =
      follows.kind === taskKind.machine.id ? await this.#reader.get(taskKind, follows.id) : undefined;
    const prompt = task ? undefined : await this.#reader.get(promptKind, follows.id);
    const state = (task ?? prompt)?.row.state;
    const title = task?.snapshot.context.spec.title ?? prompt?.snapshot.context.request.title;
    return { ...nameOf(follows), state: state ? topStateOf(state) : 'missing', title: title ?? '' };
  }

  async #waiting(row: ActorRow, message: Message): Promise<Waiting> {
    const { event, dueAt, sentAt, id, to, failures, prompt: question } = message;
    return {
      // Only a timer has an id, and only a message is sent before it is due.
      type: id !== '' || sentAt === undefined ? 'timer' : 'message',
      event: event.type,
      dueAt: isoTime(dueAt),
      ...journalled(message),
      to: to && nameOf(to),
      stuck: failures ? { failures, error: await this.#lastError(row, event.type), question } : undefined,
    };
  }

  async #lastError(row: ActorRow, type: string): Promise<string | undefined> {
    let reason: string | undefined;
    for await (const entry of this.#engine.history(row, 0)) {
      const event = entry.event === 'handraise.retry' ? toEvent(entry, this.#engine) : undefined;
      if (event?.waiting === type) reason = event.reason;
    }
    return reason;
  }
}
