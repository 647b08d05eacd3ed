import { describe, expect, test } from 'vitest';
import { dashboard, inChromium } from '../dashboard/browser.js';
import { walkMainPaths } from '../dashboard/main-paths.js';
import { hasNoServer, scratchStore, sql } from './support.js';

describe.skipIf(hasNoServer)('the page on PostgreSQL', () => {
  inChromium(() => {
    test('the main paths work', { timeout: 180_000 }, async () => {
      const { url, schema } = scratchStore();
      await walkMainPaths(await dashboard({ phone: true, store: url }));
      expect(await sql(`SELECT state FROM ${schema}.actors WHERE kind = 'task'`)).toHaveLength(1);
    });
  });
});
