import { HandraiseError } from './error.js';

const KIB = 1024;
const MIB = 1024 * KIB;

export const limits = {
  /** A session, a tool or a person. */
  nameBytes: 1 * KIB,
  titleBytes: 4 * KIB,
  /** A key, a reason, a reply, or all the choices of a question. */
  textBytes: 64 * KIB,
  /** A task's summary, reason or comment. */
  noteBytes: 16 * KIB,
  taskBodyBytes: 256 * KIB,
  /** An input, a result, a schema or `meta`, as JSON. */
  payloadBytes: 8 * MIB,
  /** Of guarded calls within one another, and of JSON values. */
  nesting: 100,
  /** Of a user's machine: the eventless transitions and raised events that one event leads to. */
  microsteps: 1000,
  timersPerActor: 1000,
  /** Of children within children. */
  actorDepth: 100,
  /** XState copies them all for each one that it starts or stops, and the write lock is held meanwhile. */
  childrenPerActor: 2000,
  /** That wait for one actor. */
  messagesPerActor: 10_000,
  messageBytesPerActor: 32 * MIB,
  /** Of an event, as the journal keeps it. */
  journalledBytes: 16 * KIB,
  pendingPromptsPerSession: 10_000,
  /** With the agents that have a token of their own. */
  people: 10_000,
  /** And the sessions, or the boards, of an agent's token. */
  groupsPerPerson: 1000,
} as const;

const GRACE_MS = 60_000;

/** The most that one wait on a human counts for. A hung wait would otherwise stretch every deadline for ever. */
export const longestWaitMs = (expiresInMs: number): number => expiresInMs + GRACE_MS;

export function checkSize(text: string, mostBytes: number, name: string): string {
  const bytes = Buffer.byteLength(text);
  if (bytes > mostBytes) throw tooLarge(name, mostBytes, `${bytes.toLocaleString('en')} bytes`);
  return text;
}

export function tooLarge(name: string, mostBytes: number, size = 'larger'): HandraiseError {
  const limit = mostBytes >= MIB ? `${mostBytes / MIB} MiB` : `${mostBytes / KIB} KiB`;
  return new HandraiseError(
    'limit_exceeded',
    `The limit for ${name} is ${limit}, and this is ${size}. Shorten it, or pass a reference such as a path.`,
  );
}
