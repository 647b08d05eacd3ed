import { lstat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { HandraiseError } from '../../base/error.js';
import { checkConfig, resolveConfig, type Config, type ConfigLayer } from '../../runtime/config/config.js';
import type { ConfigInput } from '../../runtime/config/settings.js';
import { readTextFile } from './text-file.js';

const SIZE_MAX_KIB = 256;

/** Reads the config file, if there is one, and lays `overrides` over it. Throws `invalid_config`. */
export async function loadConfig(path: string, overrides?: ConfigInput): Promise<Config> {
  const given = checkConfig(overrides, { takesMilliseconds: true, locate: () => 'open({ config })' });
  return resolveConfig(await readLayer(path), given);
}

async function readLayer(path: string): Promise<ConfigLayer> {
  if (await isMissing(path)) return {};
  const text = await readTextFile(path, {
    code: 'invalid_config',
    mostKib: SIZE_MAX_KIB,
    mend: 'Mend it, or remove it to run with the defaults and no rules.',
  });
  // Loaded late: a hook starts the command line on every tool call, and many homes have no config.
  const { parseYaml } = await import('./yaml-source.js');
  const yaml = parseYaml(text, path, { code: 'invalid_config' });
  return checkConfig(yaml.value, { takesMilliseconds: false, locate: (keys) => yaml.locate(keys) });
}

/** A link to nowhere is not missing: to take it so would silently drop the deny rules it once led to. */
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
