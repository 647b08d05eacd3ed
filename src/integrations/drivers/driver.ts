// What running one coding agent takes, whatever protocol it speaks. Each protocol is a file beside this one.
import type { AgentName } from '../../internal.js';
import type { AgentProcess } from './agent-process.js';
import type { Permissions } from './permissions.js';
import type { Transcript } from './transcript.js';
import type { UsageMeter } from './usage-meter.js';

/** What a driver is given. It reports what the agent does through these as it happens. */
export interface Host {
  cwd: string;
  /** The user's own arguments for the agent. They go last, so that they win. */
  args: readonly string[];
  /** The server of the agent's report tools. It runs outside the agent's sandbox. */
  mcp: { command: string; args: string[]; env: Record<string, string> };
  /** The folder of handraise's own scripts. */
  scripts: string;
  /** The words of a hook that applies the deny rules to each call. */
  hookFor(agent: AgentName): string[];
  /** Starts the agent's program. The host ends it, and stops waiting on the driver if it dies. */
  start(args: readonly string[], env?: Record<string, string>): AgentProcess;
  /** For what the protocol has no way to say during a turn. It goes into the next message. */
  tellLater(text: string): void;
  permissions: Permissions;
  transcript: Transcript;
  usage: UsageMeter;
}

export interface Conversation {
  /** By which a later process resumes it. */
  id: string;
  /** Resolves when the agent ends its turn. Any rejection but one of the three below is the attempt's failure. */
  takeTurn(message: string): Promise<void>;
  /** Asks the agent to end its turn now. */
  interrupt(): void;
}

/** Starts the agent, and opens a new conversation or the one that is named. */
export type Driver = (host: Host, resumed: string | undefined) => Promise<Conversation>;

/** The agent's provider takes no more requests for now. */
export class UsageLimit extends Error {
  /** When it does again, in milliseconds since 1970. */
  readonly resetsAt: number | undefined;

  constructor(message: string, resetsAt?: number) {
    super(message);
    this.resetsAt = resetsAt;
  }
}

/** The agent can do no task until a human mends something. */
export class Unusable extends Error {}

/** This task must not go on until a human has looked at it. */
export class NeedsHuman extends Error {}

export const notSignedIn = (howToSignIn: string, words: string): Unusable =>
  new Unusable(`It is not signed in. ${howToSignIn} It says: ${words}`);
