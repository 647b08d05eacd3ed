import { resolve } from 'node:path';

export const editsOf = (fault) => (fault.also ? [fault, fault.also] : [fault]);

/** A plugin, for rolldown or vitest, that puts one fault into the source as it loads. No file is changed. */
export const patch = (fault) => ({
  name: 'fault',
  enforce: 'pre',
  transform(code, id) {
    const { remove, insert = '' } = editsOf(fault).find(({ file }) => id === resolve(file)) ?? {};
    return remove && code.replace(remove, () => insert);
  },
});
