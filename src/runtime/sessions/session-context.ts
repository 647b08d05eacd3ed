import type { Floor } from '../conch/floor.js';
import type { Config } from '../config.js';
import type { Engine } from '../engine/engine.js';
import type { InheritedChain } from '../inherited-chain.js';
import type { Policy } from '../policy/policy.js';
import type { HumanWaitLedger } from './human-wait-ledger.js';
import type { PreparedRequest } from './request.js';
import type { Withdrawals } from './withdrawals.js';

/** What all the sessions of a runtime share. */
export interface SessionServices {
  engine: Engine;
  config: Config;
  policy: Policy;
  ledger: HumanWaitLedger;
  withdrawals: Withdrawals;
  /** Requests that wait for a schema or this process's identity, and are not yet queued. Cancelling takes them out. */
  unstored: Set<PreparedRequest>;
  /** The guarded calls that this process was started inside. */
  environment: InheritedChain;
  /** Counts a human wait for the session, and for the jobs that the caller is inside. Returns the way to close it. */
  openHumanWait(session: string, expiresInMs: number): () => void;
  floor(conch: string): Floor;
  /** Aborts as the runtime begins to close, while the engine still takes commands. */
  closing: AbortSignal;
}

export interface SessionContext extends SessionServices {
  name: string;
  interactive: boolean;
}
