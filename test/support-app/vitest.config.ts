import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/support-app/*.test.ts'],
    globalSetup: ['test/postgres/set-up.ts', 'test/support-app/build.ts'],
    // Only a hang gets this far, even on a loaded machine.
    testTimeout: 240_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
