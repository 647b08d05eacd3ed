import type { AnyActorRef, AnyEventObject, AnyMachineSnapshot } from 'xstate';
import { unsupported, type Chart, type Logic } from '../charts/charts.js';
import { pack, type Packed } from './packing.js';
import { referenceOf, type Reference } from './references.js';
import { nameOf, withTimer, type Child, type Message, type Place, type Saved } from './saved-actor.js';

/** What a step asks for, to be done in its commit. */
type Effect =
  | { type: 'start'; birth: Birth }
  | { type: 'send'; to: Reference; message: Message }
  | { type: 'stop'; child: Child };

/** One of the machine's own actions, to be run after the commit. */
interface Action {
  type: string;
  run(): unknown;
}

export interface Birth {
  child: Child;
  place: Place;
  logic: Logic;
  input: Packed<{ input?: unknown }>;
  /** A machine's first step. */
  outcome?: Outcome;
  /** It threw as it was made, and its parent has an `onError`. */
  failure?: { error: unknown };
}

/** One step of one actor. Nothing in it has been stored or run. */
export interface Outcome {
  actor: Reference;
  chart: Chart;
  snapshot: AnyMachineSnapshot;
  saved: Saved;
  timers: Message[];
  effects: Effect[];
  actions: Action[];
  emitted: AnyEventObject[];
}

interface Delayed {
  event: AnyEventObject;
  id?: string;
  delay?: number;
}

export type BuiltInAction =
  | { type: 'xstate.raise'; params: Delayed }
  | { type: 'xstate.sendTo'; params: Delayed & { to: AnyActorRef } }
  | { type: 'xstate.cancel'; params: { sendId: string } }
  | { type: 'xstate.emit'; params: { event: AnyEventObject } }
  | { type: 'xstate.spawnChild'; params: { src: unknown; actorRef?: object } }
  | { type: 'xstate.stopChild'; params: AnyActorRef | undefined };

const BUILT_IN = /^xstate\.(raise|sendTo|cancel|emit|spawnChild|stopChild)$/;
export const isBuiltIn = (action: { type: string }): action is BuiltInAction => BUILT_IN.test(action.type);

/** What an actor has done so far in its step. */
export interface StepLog {
  actor: Reference;
  /** Those that it had before. */
  timers: Message[];
  /** In order. A send is read only at the end, when XState has found a target that was made after it. */
  log: (Effect | BuiltInAction)[];
  actions: Action[];
  /** The children that it has stopped, by their ids in the store. */
  stopped: Set<string>;
}

/** Turns what XState did into effects and timers. */
export function readLog(
  { actor, log, timers: before, actions, stopped }: StepLog,
  at: number,
  owner: string,
) {
  const effects: Effect[] = [];
  const emitted: AnyEventObject[] = [];
  const unborn = new Set<string>();
  let timers = before;

  function delay({ id, delay: delayMs = 0, event }: Delayed, to?: Reference): void {
    if (!Number.isFinite(delayMs)) throw new RangeError(`The delay of "${id ?? event.type}" is ${delayMs}.`);
    const timer = {
      id: id ?? '',
      dueAt: at + Math.max(0, delayMs),
      ...pack({ event }, `${owner}delayed `),
      to,
    };
    timers = withTimer(id ? timers.filter((one) => one.id !== id) : timers, timer);
  }

  function send({ to: target, ...params }: Delayed & { to: AnyActorRef }): void {
    const to = referenceOf(target);
    const { event } = params;
    if (to && params.delay !== undefined) return delay(params, to);
    if (to) {
      const message = { id: '', dueAt: at, ...pack({ event }, `${owner}sent `), from: nameOf(actor) };
      return void effects.push({ type: 'send', to, message });
    }
    if (params.delay !== undefined)
      throw unsupported(
        actor.kind,
        `it sends "${event.type}" with a delay to an actor that is only in memory`,
        'Store that one too, and send to `actors.ref(id)`.',
      );
    actions.push({ type: 'sendTo', run: () => target.send(event) });
  }

  for (const entry of log) {
    if (entry.type === 'xstate.emit') emitted.push(entry.params.event);
    else if (entry.type === 'xstate.cancel') timers = timers.filter(({ id }) => id !== entry.params.sendId);
    else if (entry.type === 'xstate.sendTo') send(entry.params);
    else if (entry.type === 'xstate.raise' && entry.params.delay !== undefined) delay(entry.params);
    // A child that is stopped in the step that made it never starts.
    else if (entry.type === 'start' && stopped.has(entry.birth.child.id)) unborn.add(entry.birth.child.id);
    else if (entry.type === 'start' || (entry.type === 'stop' && !unborn.has(entry.child.id)))
      effects.push(entry);
  }
  return { effects, timers, emitted };
}
