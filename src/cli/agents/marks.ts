// An agent reports the end of every call, and nearly none of those was asked about. So a request leaves a file
// while it waits, and the shell line that would start the hook after a call first looks for the folder.
import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentCall } from '../../integrations/coding-agents/events.js';
import { bestEffort } from '../../internal.js';

/** It holds a folder for each agent that has marks, named by its pid. */
export const marksFolder = (home: string): string => join(home, 'agents', 'waiting');

type About = { call?: AgentCall | undefined; subagent?: string | undefined };

const whoIs = ({ subagent }: About) => subagent?.replaceAll(/\W/g, '').slice(0, 64) ?? 'main';

/** Only what is the same before and after: an answer adds to a question's input, and a plan's is dropped. */
async function keyOf(about: About): Promise<string> {
  const { call } = about;
  const { command, file_path: path } = call?.input ?? {};
  const subject = call?.tool.startsWith('mcp__') ? call.input : (command ?? path ?? call?.input.url);
  // Loaded late, since a call that nobody is asked about needs no digest.
  const { createHash } = await import('node:crypto');
  const digest = createHash('sha256')
    .update(JSON.stringify([call?.tool, subject]))
    .digest('hex');
  return `${whoIs(about)}.${digest.slice(0, 16)}`;
}

export class Marks {
  readonly #folder: string;

  constructor(home: string, pid: number) {
    this.#folder = join(marksFolder(home), String(pid));
  }

  /** Gives the id of the wait. `note` is for the model, once the call has ended. */
  async add(about: About, note = ''): Promise<string> {
    const id = `${await keyOf(about)}.${Date.now()}.${process.pid}${note && '.note'}`;
    const write = () => {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.#folder, id), note);
      return true;
    };
    // Another hook may remove the folder between the two steps.
    if (!bestEffort(write)) write();
    return id;
  }

  has(id: string): boolean {
    return this.#ids().includes(id);
  }

  /** Removes the oldest mark of such a call. With no call, it removes all those of the agent or subagent. */
  async take(about: About): Promise<{ id: string; note: string }[]> {
    const key = about.call ? await keyOf(about) : `${whoIs(about)}.`;
    const ids = this.#ids().filter((one) => one.startsWith(key));
    return ids.slice(0, about.call ? 1 : undefined).map((id) => {
      const note = bestEffort(() => readFileSync(join(this.#folder, id), 'utf8')) ?? '';
      this.remove(id);
      return { id, note: about.call ? note : '' };
    });
  }

  remove(id: string): void {
    rmSync(join(this.#folder, id), { force: true });
    bestEffort(() => rmdirSync(this.#folder));
  }

  /** Removes what hooks that have ended left behind. */
  sweep({ ofSubagents }: { ofSubagents: boolean }): void {
    for (const id of this.#ids().filter((one) => ofSubagents || one.startsWith(`${whoIs({})}.`)))
      if (!bestEffort(() => process.kill(Number(id.split('.')[3]), 0))) this.remove(id);
  }

  #ids(): string[] {
    return bestEffort(() => readdirSync(this.#folder).toSorted()) ?? [];
  }
}
