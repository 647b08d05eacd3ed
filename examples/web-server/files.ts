import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Stands in for your database. handraise keeps prompts and results; the messages are yours to keep. */
export class Files<Value> {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async get(name: string): Promise<Value | undefined> {
    if (!existsSync(this.#pathOf(name))) return undefined;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only `set` writes these files
    return JSON.parse(await readFile(this.#pathOf(name), 'utf8')) as Value;
  }

  /** Written aside and then renamed, so that a crash leaves the old file or the new, never half of one. */
  async set(name: string, value: Value): Promise<void> {
    const path = this.#pathOf(name);
    await mkdir(this.#folder, { recursive: true });
    await writeFile(`${path}.draft`, JSON.stringify(value), { flush: true });
    await rename(`${path}.draft`, path);
  }

  #pathOf(name: string): string {
    return join(this.#folder, `${encodeURIComponent(name)}.json`);
  }
}
