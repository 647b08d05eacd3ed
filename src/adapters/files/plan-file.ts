import type { ReadPlanFile } from '../../runtime/ports/plan-file.js';
import { readTextFile } from './text-file.js';

/** JSON is YAML too, so one reader serves both, and both get line numbers. */
export const readPlanFile: ReadPlanFile = async (path) => {
  const text = await readTextFile(path, {
    code: 'invalid_plan',
    mostKib: 16 * 1024,
    mend: 'Nothing has changed.',
  });
  const { parseYaml } = await import('./yaml-source.js');
  // Every value as text: `key: 010`, `after: [1.10]` and `title: No` mean just what they show.
  return parseYaml(text, path, { code: 'invalid_plan', onlyText: true });
};
