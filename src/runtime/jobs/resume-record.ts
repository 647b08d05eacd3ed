import type { ActorReader } from '../engine/actor-reader.js';
import { HandraiseError } from '../error.js';
import { fromJsonText } from '../json-text.js';
import type { StoredJob } from './job-kind.js';

/** The run's own latest record, or else the one that it began with. Throws if it has only malformed ones. */
export async function readResumeRecord(reader: ActorReader, job: StoredJob): Promise<string | undefined> {
  const stored = [await reader.payload(job, 'resume'), await reader.payload(job, 'earlierResume')];
  const records = stored.filter((text) => text !== undefined);
  const good = records.find(isJson);
  if (good !== undefined || records.length === 0) return good;
  throw new HandraiseError(
    'actor_damaged',
    `The resume record of job "${job.snapshot.context.request.key}" is not JSON, and there is no older one. ` +
      'Start it with resume: false to begin afresh.',
  );
}

function isJson(text: string): boolean {
  try {
    fromJsonText(text);
    return true;
  } catch {
    return false;
  }
}
