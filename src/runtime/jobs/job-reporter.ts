import * as z from 'zod';
import { parseArgument } from '../arguments.js';
import type { Engine } from '../engine/engine.js';
import { HandraiseError } from '../error.js';
import { toJsonText } from '../json-text.js';
import { checkSize, limits } from '../limits.js';
import { jobKind } from './job-kind.js';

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
