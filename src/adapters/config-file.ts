import { lstat, readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  checkConfig,
  resolveConfig,
  type Config,
  type ConfigInput,
  type ConfigLayer,
} from '../runtime/config.js';
import { HandraiseError, toError } from '../runtime/error.js';

const SIZE_MAX_KIB = 256;

/** Reads the config file, if there is one, and lays `overrides` over it. Throws `invalid_config`. */
export async function loadConfig(path: string, overrides?: ConfigInput): Promise<Config> {
  const given = checkConfig(overrides, { takesMilliseconds: true, locate: () => 'open({ config })' });
  return resolveConfig(await readLayer(path), given);
}

async function readLayer(path: string): Promise<ConfigLayer> {
  if (await isMissing(path)) return {};
  const text = decode(await readBytes(path), path);
  // Loaded late: a hook starts the command line on every tool call, and many homes have no config.
  const { parseConfigYaml } = await import('./config-yaml.js');
  return parseConfigYaml(text, path);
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

async function readBytes(path: string): Promise<Uint8Array> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > SIZE_MAX_KIB * 1024)
      throw new Error(`it is larger than the limit of ${SIZE_MAX_KIB} KiB`);
    return await readFile(path);
  } catch (cause) {
    throw new HandraiseError(
      'invalid_config',
      `Cannot read ${path}: ${toError(cause).message}. Mend it, or remove it to run with the defaults and no rules.`,
      { cause },
    );
  }
}

function decode(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new HandraiseError(
      'invalid_config',
      `${path} is not UTF-8 text. Windows tools often save UTF-16 ("Unicode") or ANSI instead. Save it as UTF-8.`,
      { cause },
    );
  }
}
