import type { Config } from '../config.js';
import type { Engine } from '../engine/engine.js';
import type { Operator } from '../human-only.js';
import type { Supervisor } from '../jobs/supervisor.js';
import type { ReadPlanFile } from './plan.js';
import type { Workspaces } from './workspaces.js';

/** What all the boards of a runtime share. */
export interface BoardServices {
  engine: Engine;
  config: Config;
  supervisor: Supervisor;
  workspaces: Workspaces;
  readPlanFile: ReadPlanFile;
  /** The words by which a worker runs the command line. */
  ownCommand: () => string[];
  operator: Operator;
  env: Record<string, string | undefined>;
  closing: AbortSignal;
}
