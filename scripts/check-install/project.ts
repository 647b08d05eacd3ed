import { execFile, spawn, type ChildProcessByStdio } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';

type Child = ChildProcessByStdio<Writable, Readable, null>;

/** Only a hang gets this far. */
const COMMAND_LIMIT_MS = 120_000;
/** What `npm run` and a surrounding handraise pass on, and a user's shell would not have. */
const INHERITED = /^(npm_|HANDRAISE_|NODE_PATH$)/;

/** A user's empty project, outside the checkout, with a home of its own. */
export class Project {
  readonly scratch = mkdtempSync(join(tmpdir(), 'handraise-install-'));
  readonly folder = join(this.scratch, 'project');
  readonly #children: Child[] = [];
  readonly #env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
    HANDRAISE_HOME: join(this.scratch, 'home'),
  };

  constructor() {
    mkdirSync(this.folder);
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  /** The `node_modules` that has handraise's dependencies. Under pnpm, that is not the project's own. */
  dependencies(): string {
    return dirname(realpathSync(this.path('node_modules/handraise')));
  }

  write(file: string, content: string | object): void {
    writeFileSync(this.path(file), typeof content === 'string' ? content : JSON.stringify(content));
  }

  /** Rejects unless the exit code is 0. */
  run(program: string, ...args: string[]): Promise<{ stdout: string; stderr: string }> {
    return promisify(execFile)(program, args, { cwd: this.folder, env: this.#env });
  }

  /** Starts the bin by the link that the package manager made. */
  handraise(...args: string[]): Child {
    const child = spawn(this.path('node_modules/.bin/handraise'), args, {
      cwd: this.folder,
      env: this.#env,
      stdio: ['pipe', 'pipe', 'inherit'],
      timeout: COMMAND_LIMIT_MS,
    });
    this.#children.push(child);
    return child;
  }

  remove(): void {
    for (const child of this.#children) child.kill('SIGKILL');
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The first line of JSON that a command prints. */
export async function firstValue({ stdout, spawnargs }: Child): Promise<unknown> {
  for await (const line of createInterface({ input: stdout })) return JSON.parse(line);
  throw new Error(`\`${spawnargs.join(' ')}\` ended, and printed nothing.`);
}
