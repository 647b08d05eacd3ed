/** The uncommitted paths that a task's diff lists. It is apart from `limits.ts`, which the page cannot load. */
export const MOST_UNCOMMITTED = 100;
