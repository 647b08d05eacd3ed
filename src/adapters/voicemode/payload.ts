import * as z from 'zod';
import type { Presence } from '../../runtime/ports/outside-floor.js';
import { bestEffort } from '../os/system-calls.js';
import {
  fromLocalTime,
  isRunning,
  signatureField,
  timeField,
  toLocalTime,
  turnOf,
  type Signature,
} from './fields.js';

/** voicemode's default, for a hold that gives no end. */
const HOLD_MS = 10_000;
/** voicemode removes a payload that was stamped 300 s ago, or 120 s where it runs without its config. */
const RESTAMP_AFTER_MS = 30_000;

const nameField = z.string().min(1).max(1024).optional().catch(undefined);
const flagField = z.boolean().catch(false);

// Each key stands alone: one that is damaged must not hide a hold that the others describe.
const payloadSchema = z.object({
  pid: z.int().optional().catch(undefined),
  agent: nameField,
  session_id: nameField,
  acquired: timeField,
  held: flagField,
  expires: timeField,
  awaiting_human_response: flagField,
  response_deadline: timeField,
  handraise: signatureField,
});

/** What the lock file says. */
export interface Payload {
  state: Presence['state'];
  session: string;
  pid?: number;
  stampedAt?: number;
  /** Without it, a hold lasts as long as its process, and a wait for a human until someone clears it. */
  until?: number;
  /** Present if it shows one of our turns. */
  turn?: number;
}

export function parsePayload(json: unknown, ours: Signature): Payload | undefined {
  const { data } = payloadSchema.safeParse(json);
  if (!data) return undefined;
  const who = {
    session: data.session_id ?? data.agent ?? 'unknown',
    pid: data.pid,
    stampedAt: data.acquired,
    turn: turnOf(data.handraise, ours),
  };
  if (data.awaiting_human_response) return { state: 'awaitingHuman', until: data.response_deadline, ...who };
  if (!data.held) return { state: 'active', ...who };
  return { state: 'held', until: data.expires ?? (data.acquired && data.acquired + HOLD_MS), ...who };
}

export function payloadFor(presence: Presence, ours: Signature): object {
  const expires = presence.state === 'active' ? null : toLocalTime(presence.until);
  const awaiting = { awaiting_human_response: true, response_deadline: expires, pid_start_time: null };
  return {
    pid: process.pid,
    agent: 'handraise',
    session_id: presence.session,
    project_path: bestEffort(() => process.cwd()) ?? null,
    voice: null,
    acquired: toLocalTime(Date.now()),
    // A voicemode that knows nothing of awaiting still waits for a hold.
    held: presence.state !== 'active',
    expires,
    ...(presence.state === 'awaitingHuman' && awaiting),
    handraise: { ...ours, turn: presence.turn },
  };
}

/** Whether the payload is unexpired and its process runs. A wait for a human needs no process. */
export function isLive({ state, pid, until = Infinity }: Payload): boolean {
  return Date.now() <= until && (state === 'awaitingHuman' || isRunning(pid));
}

/** Whether writing the payload again would tell voicemode nothing new. */
export function isUpToDate({ state, pid, until, stampedAt = 0 }: Payload, presence: Presence): boolean {
  return (
    state === presence.state &&
    (presence.state === 'active' || until === fromLocalTime(toLocalTime(presence.until))) &&
    Math.abs(Date.now() - stampedAt) < RESTAMP_AFTER_MS &&
    isRunning(pid)
  );
}
