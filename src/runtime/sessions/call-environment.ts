/** How a guarded command's descendants learn which calls they are inside: `STORE/CALL`, comma-separated. */
const VARIABLE = 'HANDRAISE_GUARDED';

/** Carries the chain of guarded calls across processes, as the scope does within one. */
export class CallEnvironment {
  /** The calls of this store that the process was started inside. */
  readonly enclosingCalls: readonly string[];
  readonly #prefix: string;
  readonly #inherited: readonly string[];

  constructor(storeId: string, env: Record<string, string | undefined>) {
    this.#prefix = `${storeId}/`;
    this.#inherited = env[VARIABLE]?.split(',').filter(Boolean) ?? [];
    this.enclosingCalls = this.#inherited
      .filter((entry) => entry.startsWith(this.#prefix))
      .map((entry) => entry.slice(this.#prefix.length));
  }

  /** The variables for a command that is started inside these further calls. */
  inside(calls: readonly string[]): Record<string, string> {
    return { [VARIABLE]: [...this.#inherited, ...calls.map((id) => this.#prefix + id)].join(',') };
  }
}
