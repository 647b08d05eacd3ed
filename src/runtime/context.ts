import type { Clock } from '../base/clock.js';
import { CALLS_VARIABLE, InheritedChain, JOB_VARIABLE, type Environment } from '../base/inherited-chain.js';
import { Operator } from '../base/operator.js';
import type { Config } from './config/config.js';
import type { Policy } from './config/policy/policy.js';
import type { ActorKind } from './engine/actor-kind.js';
import { Engine } from './engine/engine.js';
import type { Link } from './engine/link.js';
import type { Processes } from './engine/processes.js';
import type { Store } from './engine/store.js';
import { UnderWay } from './engine/under-way.js';
import type { Children } from './ports/children.js';
import type { ExportFiles, ReadPlanFile } from './ports/files.js';
import type { Messenger } from './ports/messenger.js';
import type { OutsideFloor } from './ports/outside-floor.js';
import type { Workspaces } from './ports/workspaces.js';

/** Everything that the runtime takes from the world. `open.ts` gives the real ones, and a test its own. */
export interface Ports {
  store: Store;
  clock: Clock;
  processes: Processes;
  children: Children;
  workspaces: Workspaces;
  messenger: Messenger;
  exportFiles: ExportFiles;
  readPlanFile: ReadPlanFile;
  /** By the name of the conch that each is shared with. */
  outsideFloors?: Map<string, OutsideFloor>;
  config: Config;
  policy: Policy;
  env: Environment;
  /** Whether `HANDRAISE_TASK` names a task of this store, as after `handraise task claim`. */
  worksOnTask?: boolean;
  /** Whether this process was started by a coding agent that is connected to this store. */
  isInConnectedAgent?: boolean;
  /** The variables that lead a job's command to this home and store. */
  location?: Environment;
  /** The words by which a worker runs the command line. */
  ownCommand: () => string[];
  /** The words that run the command line of this very release, whatever else is on the `PATH`. */
  ownBin: () => string[];
  /** Hears of faults that have no caller to throw to. It must not throw. */
  warn: (warning: Error) => void;
}

/** What every feature of one runtime shares. It holds no feature: one that needs another is handed it. */
export interface Context extends Omit<Ports, 'clock' | 'processes' | 'warn'> {
  engine: Engine;
  links: readonly Link[];
  operator: Operator;
  /** The guarded calls that this process was started inside. */
  inheritedCalls: InheritedChain;
  /** The jobs that this process was started inside. */
  inheritedJobs: InheritedChain;
  /** Aborts as the runtime begins to close, while the engine still takes commands. */
  closing: AbortSignal;
  /** Aborts when `close` is called. Until `closing` follows, what is under way may finish, and nothing new begins. */
  draining: AbortSignal;
  underWay: UnderWay;
}

export function createContext(
  ports: Ports,
  {
    kinds,
    links,
    closing,
    draining,
  }: Pick<Context, 'links' | 'closing' | 'draining'> & { kinds: readonly ActorKind[] },
): Context {
  const { store, env } = ports;
  const inheritedCalls = new InheritedChain(CALLS_VARIABLE, `${store.id}/`, env);
  return {
    ...ports,
    engine: new Engine({ ...ports, kinds, links }),
    links,
    operator: new Operator(
      store.id,
      env,
      inheritedCalls.ids.length > 0 || ports.worksOnTask === true || ports.isInConnectedAgent === true,
    ),
    inheritedCalls,
    inheritedJobs: new InheritedChain(JOB_VARIABLE, `${store.id}/`, env),
    closing,
    draining,
    underWay: new UnderWay(),
  };
}
