import { checkSize, limits } from '../../base/limits.js';
import type { Note } from '../../machines/task/protocol.js';
import { damagedActor } from '../engine/actor-codec.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Payloads } from '../engine/transaction.js';
import type { StoredTask } from './task-kind.js';

// Each note is a payload of its own, so that the last one costs no more to add than the first, nor slows a heartbeat.

const CUT_SHORT = '… (cut short)';

const nameOfNote = (index: number) => `note-${index}`;

/** To send with the event that brings the note. */
export const notePayload = ({ snapshot }: StoredTask, note: Note): Payloads => ({
  [nameOfNote(snapshot.context.noteCount ?? 0)]: JSON.stringify(note),
});

/** Oldest first. Throws `actor_damaged`. */
export async function readNotes(reader: ActorReader, task: StoredTask): Promise<Note[]> {
  const { notes, noteCount = 0 } = task.snapshot.context;
  if (noteCount === 0) return notes;
  const read = async (_: unknown, index: number) => {
    const note = await reader.json<Note>(task, nameOfNote(index));
    if (!note) throw damagedActor(task.row, `its ${nameOfNote(index)} is missing`);
    return note;
  };
  return [...notes, ...(await Promise.all(Array.from({ length: noteCount }, read)))];
}

export const noteText = <T extends string | undefined>(text: T): T => {
  if (text !== undefined) checkSize(text, limits.noteBytes, 'a note, a reason or a comment');
  return text;
};

/** For what a worker says of its attempt. Refusing that for its length would have the work done again. */
export function cutToFit(text: string): string {
  if (Buffer.byteLength(text) <= limits.noteBytes) return text;
  const room = new Uint8Array(limits.noteBytes - Buffer.byteLength(CUT_SHORT));
  return text.slice(0, new TextEncoder().encodeInto(text, room).read) + CUT_SHORT;
}
