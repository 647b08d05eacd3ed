export type Environment = Record<string, string | undefined>;

/** The guarded calls that a command runs inside, each as `STORE/CALL`. */
export const CALLS_VARIABLE = 'HANDRAISE_GUARDED';
/** Its jobs, each as `STORE/JOB`. A job's id in it also marks the process as that job's. */
export const JOB_VARIABLE = 'HANDRAISE_JOB';
/** Its turns, each as `STORE/CONCH/TOKEN`. */
export const TURN_VARIABLE = 'HANDRAISE_TURN';

/**
 * Carries across processes what the scope carries within one: a comma-separated variable that lists what a
 * command was started inside, outermost first. Entries with another prefix, such as another store's, pass through.
 */
export class InheritedChain {
  /** The ids with this prefix that the process was started inside. */
  readonly ids: readonly string[];
  readonly #variable: string;
  readonly #prefix: string;
  readonly #inherited: readonly string[];

  constructor(variable: string, prefix: string, env: Environment) {
    this.#variable = variable;
    this.#prefix = prefix;
    this.#inherited = env[variable]?.split(',').filter(Boolean) ?? [];
    this.ids = this.idsAmong(this.#inherited);
  }

  entryFor(id: string): string {
    return this.#prefix + id;
  }

  idsAmong(entries: readonly string[]): string[] {
    return entries
      .filter((entry) => entry.startsWith(this.#prefix))
      .map((entry) => entry.slice(this.#prefix.length));
  }

  /** The variable for a command that is started inside these further ids. */
  inside(ids: readonly string[]): Record<string, string> {
    return this.insideEntries(ids.map((id) => this.entryFor(id)));
  }

  insideEntries(entries: readonly string[]): Record<string, string> {
    return { [this.#variable]: [...this.#inherited, ...entries].join(',') };
  }
}
