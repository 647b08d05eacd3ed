import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build-programs.ts',
    // The default leaves a core idle, which on two cores is half the machine.
    maxWorkers: '100%',
    // Only a hang gets this far: no test waits for time to pass.
    testTimeout: 60_000,
  },
});
