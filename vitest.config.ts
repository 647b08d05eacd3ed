import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build-programs.ts',
    // Only a hang gets this far: no test waits for time to pass.
    testTimeout: 60_000,
  },
});
