import { AsyncLocalStorage } from 'node:async_hooks';
import { processWide } from './copies.js';
import { HandraiseError } from './error.js';
import type { Environment } from './inherited-chain.js';

export interface ByOptions {
  /** Who acts, for the journal. By default, the user of this process. */
  by?: string;
}

/** The jobs of the board handlers that the caller is inside. Unlike the scope, it stays with what they leave behind. */
const handlers = processWide(
  'handlers',
  () => new AsyncLocalStorage<readonly { store: string; job: string }[]>(),
);

/** Who is calling, as one store sees it. Ask before the first `await` of a verb, and never under the write lock. */
export class Operator {
  readonly #store: string;
  readonly #user: string;
  readonly #isAgentsProcess: boolean;

  /** An agent's process is one inside a guarded command, a job's command, a connected agent, or a shell that has claimed a task. */
  constructor(store: string, env: Environment, isAgentsProcess: boolean) {
    this.#store = store;
    this.#user = userName(env);
    this.#isAgentsProcess = isAgentsProcess;
  }

  /** Who the journal names when the caller names nobody. */
  get name(): string {
    return this.isAgent ? 'agent' : this.#user;
  }

  /** Who the journal names. An agent may give any name, but never in place of its own. */
  nameWith(by: string | undefined): string {
    return this.isAgent ? withAlias(this.name, by) : (by ?? this.name);
  }

  get isAgent(): boolean {
    return this.#isAgentsProcess || this.handlerJob !== undefined;
  }

  get handlerJob(): string | undefined {
    return handlers.getStore()?.findLast(({ store }) => store === this.#store)?.job;
  }

  /** Whatever `handler` does on this store is an agent's doing. */
  runHandler<T>(job: string, handler: () => T): T {
    return handlers.run([...(handlers.getStore() ?? []), { store: this.#store, job }], handler);
  }
}

export const userName = (env: Environment): string => env.USER || env.USERNAME || 'human';

export const withAlias = (name: string, alias: string | undefined): string =>
  alias === undefined ? name : `${name} as ${alias}`;

/** For a callback by which a program reaches its human, and may pass on their answer. */
export function outsideHandlers<T>(callback: () => T): T {
  return handlers.getStore() ? handlers.run([], callback) : callback();
}

/** This stops an agent's mistakes, not its malice: whoever can write the store can decide. */
export function requireHuman({ isAgent }: Pick<Operator, 'isAgent'>, verb: string): void {
  if (!isAgent) return;
  throw new HandraiseError(
    'forbidden',
    `Cannot ${verb} from inside a guarded command or a worker, or a connected agent's shell: that is for a human to do. Nothing has changed. Do it from your own terminal, where HANDRAISE_TASK is not set.`,
  );
}
