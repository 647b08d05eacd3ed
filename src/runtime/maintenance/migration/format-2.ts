import { entriesWithDecisions, withDecisions } from './format-2-decisions.js';
import type { Rewrite } from './rewrite.js';

/**
 * How the actors of format 1 become those of format 2, by kind. Both stores apply these as they migrate, and so
 * does the import of an old export. A kind that is not here stays as it is.
 */
export const toFormat2: Record<string, Rewrite> = {
  prompt: {
    from: 1,
    recalls: entriesWithDecisions,
    /** Those that wait join the index of people's inboxes. Format 1 had no approvers and no tenants. */
    apply(stored, entries) {
      const prompt = withDecisions(stored, entries);
      return [['pending', 'unknown'].includes(prompt.state) ? { ...prompt, lane: 'anyone' } : prompt];
    },
  },
  task: {
    from: 1,
    /** `done` has gained the states of a merge. */
    apply(task) {
      if (task.state !== 'done' || task.snapshot.value !== 'done') return [{ ...task, version: 2 }];
      const snapshot = { ...task.snapshot, value: { done: 'atRest' } };
      return [{ ...task, version: 2, state: 'done.atRest', snapshot }];
    },
  },
};
