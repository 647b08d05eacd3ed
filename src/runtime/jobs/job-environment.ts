import { InheritedChain } from '../inherited-chain.js';
import { currentScope } from '../scope.js';
import { JOB_VARIABLE, type Environment } from './children.js';

/** Carries the chain of jobs across processes, as the scope does within one: `STORE/JOB`, comma-separated. */
export class JobEnvironment {
  readonly #jobs: InheritedChain;
  readonly #calls: InheritedChain;
  readonly #location: Environment;

  constructor(storeId: string, env: Environment, calls: InheritedChain, location: Environment = {}) {
    this.#jobs = new InheritedChain(JOB_VARIABLE, `${storeId}/`, env);
    this.#calls = calls;
    this.#location = location;
  }

  /** The jobs that the caller runs inside, outermost first. */
  enclosingJobs(): string[] {
    return [...this.#jobs.ids, ...currentScope().jobs];
  }

  /** The variables for a job's command. It counts as a guarded call, so that it cannot answer prompts. */
  inside(job: string): Environment {
    const { calls, jobs } = currentScope();
    return {
      ...this.#location,
      ...this.#calls.inside([...calls, job]),
      ...this.#jobs.inside([...jobs, job]),
    };
  }
}
