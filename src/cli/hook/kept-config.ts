// Reading and checking the config takes a hook longer than its decision does. So the result is kept as JSON, with
// the very text that it came from, and holds for as long as the file has that text.
import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import {
  bestEffort,
  cacheFolderOf,
  codeOf,
  configPathOf,
  fromJsonText,
  type ConfigLayer,
  type Location,
} from '../../internal.js';
import { readCacheFile, writeCacheFile } from './cache-file.js';

interface Kept {
  checkedBy: string;
  text: string;
  layer: ConfigLayer;
}

/** `check` reads the config file in full, and throws if that cannot be done. */
export async function keptConfig(
  location: Location,
  check: (path: string) => Promise<ConfigLayer>,
): Promise<ConfigLayer> {
  const path = configPathOf(location);
  if (isMissing(path)) return {};
  const keptPath = join(cacheFolderOf(location), 'config.json');
  // Two builds may have one version, as when they are installed from git.
  const checkedBy = `${manifest.version} ${statSync(import.meta.dirname).ctimeMs}`;
  const read = () => bestEffort(() => (statSync(path).isFile() ? readFileSync(path, 'latin1') : undefined));
  const text = read();
  const kept = bestEffort(() => fromJsonText<Partial<Kept> | null>(readCacheFile(keptPath)?.toString()));
  if (text !== undefined && kept?.text === text && kept.checkedBy === checkedBy && kept.layer)
    return kept.layer;

  const layer = await check(path);
  if (text !== undefined && read() === text)
    writeCacheFile(keptPath, () => JSON.stringify({ checkedBy, text, layer } satisfies Kept));
  return layer;
}

function isMissing(path: string): boolean {
  try {
    lstatSync(path);
    return false;
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}
