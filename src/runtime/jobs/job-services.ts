import type { Config } from '../config.js';
import type { Engine } from '../engine/engine.js';
import type { Children } from './children.js';
import type { JobEnvironment } from './job-environment.js';

/** What all the jobs of a runtime share. */
export interface JobServices {
  engine: Engine;
  config: Config;
  children: Children;
  environment: JobEnvironment;
  /** Aborts as the runtime begins to close, while the engine still takes commands. */
  closing: AbortSignal;
}
