import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { open } from 'handraise';

// All that the processes have in common is a folder and a name.
export const home = resolve(
  process.env.HANDRAISE_HOME || fileURLToPath(new URL('../../.example', import.meta.url)),
);
export const hr = await open({ home });
export const conch = hr.conch('three-agents');
