import { defineConfig } from 'vitest/config';
import { faults } from './faults.js';

const { file, remove, insert = '' } = faults[process.env.FAULT];

/** Runs tests with one fault put into the source as it loads. No file is changed. */
export default defineConfig({
  plugins: [
    {
      name: 'fault',
      enforce: 'pre',
      transform: (code, id) => (id.endsWith(file) ? code.replace(remove, insert) : undefined),
    },
  ],
  // Some faults show as a hang.
  test: { testTimeout: 3000 },
});
