import { mkdir, writeFile } from 'node:fs/promises';
import { diagramFiles } from './files.js';

const folder = new URL('../../visualizations/', import.meta.url);

await mkdir(folder, { recursive: true });
for (const [name, content] of await diagramFiles()) {
  await writeFile(new URL(name, folder), content);
  console.log(`visualizations/${name}`);
}
