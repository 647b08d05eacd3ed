import { BaseSequencer } from 'vitest/node';

const LONG = /\/test\/(processes|controls|dashboard\/page|board\/(workspaces|landing)|policy\/real-shells)\b/;

/** A clean checkout has no timings to sort by, and a long file that starts last runs with a core idle. */
export class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(LONG.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}
