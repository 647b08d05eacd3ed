// Reading the config takes longer than Node takes to start. So its binding rules are kept as JSON, with the very
// text that they came from, and hold for as long as the file has that text.
import { lstatSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import type { Rule } from '../../index.js';
import {
  bestEffort,
  configPathOf,
  fromJsonText,
  isBinding,
  readJsonFile,
  type Location,
} from '../../internal.js';

interface Kept {
  version: string;
  config: string;
  rules: Rule[];
}

const keptPath = ({ home }: Location) => join(home, 'agents', 'binding-rules.json');

/** `check` reads the config in full, and throws if that cannot be done. */
export async function bindingRules(location: Location, check: () => Promise<Rule[]>): Promise<Rule[]> {
  const path = configPathOf(location);
  if (bestEffort(() => lstatSync(path, { throwIfNoEntry: false }) === undefined)) return [];
  const read = () => bestEffort(() => (statSync(path).isFile() ? readFileSync(path, 'latin1') : undefined));
  const config = read();
  const kept = readJsonFile<Kept>(keptPath(location));
  if (config !== undefined && kept?.config === config && kept.version === manifest.version && kept.rules)
    return kept.rules;

  const rules = (await check()).filter(isBinding);
  if (config !== undefined && read() === config)
    bestEffort(() => keep(keptPath(location), { version: manifest.version, config, rules }));
  return rules;
}

/** For a driven agent: those that the program which runs its dispatcher has added to the config's. */
export const dispatchersRules = (): Rule[] => fromJsonText<Rule[]>(process.env.HANDRAISE_BINDING_RULES) ?? [];

function keep(path: string, kept: Kept): void {
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify(kept), { mode: 0o600 });
  renameSync(draft, path);
}
