import * as z from 'zod';
import { parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { fromJsonText, toJsonText } from '../../base/json-text.js';
import { checkSize, limits } from '../../base/limits.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import { jobKind, type StoredJob } from './job-kind.js';

/** What a job can say about itself. Each resolves once it is on disk, and does nothing after the job has settled. */
export interface JobReporter {
  /** A line for people, which is also a sign of life. */
  progress: (text: string) => Promise<void>;
  /** A sign of life. */
  heartbeat: () => Promise<void>;
  /** Stores JSON that the next job with the same id reads back. */
  saveResume: (record: unknown) => Promise<void>;
}

/** @internal */
export function reporterFor(engine: Engine, runId: string): JobReporter {
  const job = { kind: jobKind, id: runId };
  // A job often reports without awaiting, and that must not crash its process when the runtime has closed.
  const commit = (sent: Promise<unknown>) =>
    sent.then(
      () => {},
      (error: unknown) => engine.warn(error),
    );
  return {
    progress(text) {
      checkSize(parseArgument(z.string(), text, 'progress'), limits.titleBytes, 'progress');
      return commit(engine.report(job, { type: 'progress', text }));
    },
    heartbeat: () => commit(engine.report(job, { type: 'heartbeat' })),
    async saveResume(record) {
      const resume = toJsonText(record, 'the resume record', { dropUndefinedFields: true }).text;
      const { actor } = await engine.report(job, { type: 'saveResume' }, { resume });
      if (actor.snapshot.context.request.key !== undefined) return;
      throw new HandraiseError(
        'invalid_argument',
        'This job has no id, so nothing could resume it. Start it with one.',
      );
    },
  };
}

/** @internal The run's own latest record, or else the one that it began with. Throws if it has only malformed ones. */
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
