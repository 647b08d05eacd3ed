import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/agents/*.test.ts'],
    // Only a hang gets this far, even on a loaded machine.
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: Number(process.env.PATIENCE_MS ?? 120_000), interval: 100 } },
    maxWorkers: 2,
  },
});
