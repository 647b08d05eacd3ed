import { currentScope } from '../scope.js';
import type { CallEnvironment } from '../sessions/call-environment.js';
import { JOB_VARIABLE, type Environment } from './children.js';

/** Carries the chain of jobs across processes, as the scope does within one: `STORE/JOB`, comma-separated. */
export class JobEnvironment {
  readonly #prefix: string;
  readonly #inherited: readonly string[];
  readonly #calls: CallEnvironment;
  readonly #location: Environment;

  constructor(storeId: string, env: Environment, calls: CallEnvironment, location: Environment = {}) {
    this.#prefix = `${storeId}/`;
    this.#inherited = env[JOB_VARIABLE]?.split(',').filter(Boolean) ?? [];
    this.#calls = calls;
    this.#location = location;
  }

  /** The jobs that the caller runs inside, outermost first. */
  enclosingJobs(): string[] {
    const ours = this.#inherited.filter((entry) => entry.startsWith(this.#prefix));
    return [...ours.map((entry) => entry.slice(this.#prefix.length)), ...currentScope().jobs];
  }

  /** The variables for a job's command. It counts as a guarded call, so that it cannot answer prompts. */
  inside(job: string): Environment {
    const { calls, jobs } = currentScope();
    return {
      ...this.#location,
      ...this.#calls.inside([...calls, job]),
      [JOB_VARIABLE]: [...this.#inherited, ...[...jobs, job].map((id) => this.#prefix + id)].join(','),
    };
  }
}
