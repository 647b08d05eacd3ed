import { defineConfig } from 'rolldown';

export default defineConfig({
  input: { index: 'src/index.ts', machines: 'src/machines/index.ts', bin: 'src/cli/bin.ts' },
  platform: 'node',
  external: /^[^./]/,
  output: { dir: 'dist', cleanDir: true, chunkFileNames: 'chunks/[name]-[hash].js' },
});
