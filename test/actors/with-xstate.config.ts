import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** A folder in which some other version of xstate is installed. The source and the tests then have only that. */
const folder = realpathSync(process.env.XSTATE_IN);

const otherXState = {
  name: 'other-xstate',
  enforce: 'pre',
  async resolveId(id, _, options) {
    if (!/^xstate($|\/)/.test(id)) return undefined;
    const found = await this.resolve(id, join(folder, 'node_modules/xstate/package.json'), options);
    if (!found?.id.startsWith(folder)) throw new Error(`${id} is not installed in ${folder}.`);
    return found;
  },
};

export default defineConfig({
  plugins: [otherXState],
  test: {
    include: ['test/actors/*.test.ts', 'test/engine/engine.test.ts'],
    testTimeout: 60_000,
    restoreMocks: true,
    isolate: false,
  },
});
