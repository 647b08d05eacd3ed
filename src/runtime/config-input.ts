import type { Duration } from './duration.js';
import type { Rule } from './policy/rule.js';

/** What `open({ config })` takes. It has the same keys as `config.yaml`, and its settings win. */
export interface ConfigInput {
  /** Joined with the file's rules, so a program cannot drop a deny that the human wrote. */
  rules?: readonly Rule[];
  prompts?: {
    /** How long a prompt waits for an answer, unless its request says otherwise. Default `'5m'`. */
    expiresIn?: Duration;
    /** How long a guarded call's approval stays good while nobody uses it. Default `'24h'`. */
    lapsesIn?: Duration;
    /** How long a running call may go without a sign of life from its runner. Default `'90s'`. */
    lease?: Duration;
    /** How many more iterations an approval at an iteration limit adds. Default 10. */
    extendBy?: number;
  };
  conch?: {
    /** How long an acquire waits in line, unless it says otherwise. Default `'5m'`. */
    wait?: Duration;
    /** How long a grant waits to be claimed. Default `'30s'`. */
    grant?: Duration;
    /** How long an active turn lasts without a sign of life from its holder. Default `'5m'`. */
    lease?: Duration;
    /** The same, for a holder whose process cannot be probed. Default `'90s'`. */
    remoteLease?: Duration;
    /** How long a hold keeps the floor. Default `'10s'`. */
    hold?: Duration;
    /** How long a turn may go on once someone else waits. Default `'5m'`. */
    longestTurn?: Duration;
    /** How long a human is awaited, unless the mark says otherwise. Default `'5m'`. */
    awaiting?: Duration;
    /** Ties a conch to voicemode's lock file: `true` for the default one, or a name. Default `false`. */
    voicemode?: boolean | string;
  };
  jobs?: {
    /** How many jobs a pool runs at once, unless it says otherwise. Default 4. */
    concurrency?: number;
    /** How many more may wait in a pool's queue. Default 1000. */
    queue?: number;
    /** How long a job has to stop before it is killed. Default `'5s'`. */
    grace?: Duration;
    /** How long a job is kept for a supervisor that cannot be probed, with no word from it. Default `'90s'`. */
    lease?: Duration;
  };
  board?: {
    /** How many workers may run on a board. Default 4. */
    concurrency?: number;
    /** How long a caller's own claim lasts without a heartbeat. Default `'15m'`. */
    lease?: Duration;
    /** A worker with no heartbeat, output or CPU use for this long is ended. Default `'60m'`. */
    wedgedAfter?: Duration;
    /** How long a worker has to exit once its task has left `running`. Default `'30s'`. */
    windDown?: Duration;
    /** How many failures trip the breaker. Default 2. */
    failures?: number;
    /** How many exits without a report trip it, under `onExit: 'fail'`. Default 3. */
    violations?: number;
    /** How many rate limits are waited out before it trips. Default 12. */
    rateLimits?: number;
    /** Default `'5m'`. */
    rateLimitWait?: Duration;
    /** How many times a tripped breaker recovers by itself. Default 2. */
    recoveries?: number;
    /** The wait before the first recovery. It doubles for each further one. Default `'5m'`. */
    coolDown?: Duration;
    /** Counts an attempt that is lost on another host as a failure, rather than block for a human. Default `false`. */
    reclaim?: boolean;
  };
  /** A command for each assignee. `default` serves tasks that have none. */
  workers?: Record<string, readonly string[]>;
  /** A command that gets each new inbox item as JSON on stdin, while `hr.notify()` runs. */
  notify?: readonly string[];
}
