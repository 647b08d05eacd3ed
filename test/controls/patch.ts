import { resolve } from 'node:path';

/** A plugin, for rolldown or vitest, that puts one fault into the source as it loads. No file is changed. */
export const patch = ({ file, remove, insert = '' }) => ({
  name: 'fault',
  enforce: 'pre',
  transform: (code, id) => (id === resolve(file) ? code.replace(remove, () => insert) : undefined),
});
