import { lstat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { HandraiseError } from '../../base/error.js';
import { checkConfig, resolveConfig, type Config, type ConfigLayer } from '../../runtime/config/config.js';
import type { ConfigInput } from '../../runtime/config/settings.js';
import type { PlanSource, ReadPlanFile } from '../../runtime/ports/files.js';
import { readTextFile, type TextFileOptions } from './text-file.js';

// The YAML files that users write: the config and plans.

/** Reads the config file, if there is one, and lays `overrides` over it. Throws `invalid_config`. */
export async function loadConfig(path: string, overrides?: ConfigInput): Promise<Config> {
  const given = checkConfig(overrides, { takesMilliseconds: true, locate: () => 'open({ config })' });
  return resolveConfig(await readConfigLayer(path), given);
}

/** The file's own settings, checked. They are plain JSON. */
export async function readConfigLayer(path: string): Promise<ConfigLayer> {
  if (await isMissing(path)) return {};
  const yaml = await readYaml(path, {
    code: 'invalid_config',
    mostKib: 256,
    mend: 'Mend it, or remove it to run with the defaults and no rules.',
  });
  return checkConfig(yaml.value, { takesMilliseconds: false, locate: (keys) => yaml.locate(keys) });
}

/** A broken link does not count as missing, or the deny rules that it led to would be dropped silently. */
async function isMissing(path: string): Promise<boolean> {
  return lstat(path).then(
    () => false,
    (cause: NodeJS.ErrnoException) => {
      if (cause.code !== 'ENOTDIR') return cause.code === 'ENOENT';
      const message = `The home ${dirname(path)} is not a folder. Name a folder, or a path where one can be made.`;
      throw new HandraiseError('invalid_config', message, { cause });
    },
  );
}

/**
 * JSON is YAML too, so plans in both get line numbers. Every value is read as text, so that `key: 010`,
 * `after: [1.10]` and `title: No` mean just what they show.
 */
const AS_PLAN = {
  code: 'invalid_plan',
  onlyText: true,
  // Every task of the largest plan may share one list of parents, which YAML writers then give an anchor.
  mostAliases: 10_000,
} as const;

export const readPlanFile: ReadPlanFile = (path) =>
  readYaml(path, { ...AS_PLAN, mostKib: 16 * 1024, mend: 'Nothing has changed.' });

/** A plan that came with no file. */
export const parsePlan = async (text: string): Promise<PlanSource> =>
  (await import('./yaml-source.js')).parseYaml(text, 'The plan', AS_PLAN);

async function readYaml(
  path: string,
  options: TextFileOptions & { onlyText?: boolean; mostAliases?: number },
) {
  const text = await readTextFile(path, options);
  // Loaded late: a hook starts the command line on every tool call, and many homes have no config.
  const { parseYaml } = await import('./yaml-source.js');
  return parseYaml(text, path, options);
}
