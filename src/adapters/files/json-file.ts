import { readFileSync } from 'node:fs';
import { fromJsonText } from '../../base/json-text.js';
import { bestEffort } from '../os/system-calls.js';

/** For a file that the caller can do without: gives nothing if it is missing or no JSON. `T` is what was written. */
export function readJsonFile<T>(path: string): Partial<T> | undefined {
  return bestEffort(() => fromJsonText<Partial<T> | null>(readFileSync(path, 'utf8').trim())) ?? undefined;
}
