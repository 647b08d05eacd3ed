import { nameArgument, parseArgument } from '../arguments.js';
import type { SessionServices } from '../sessions/session-context.js';
import { RemoteConch } from './remote-conch.js';
import { RemoteSession } from './remote-session.js';

/**
 * The runtime for agents that only speak through this process. What they hold names no process, so their own
 * renewals keep it, a lapsed lease ends it, and the death of this process does neither. Nothing here has state.
 */
export class Remote {
  readonly #services: SessionServices;

  constructor(services: SessionServices) {
    this.#services = services;
  }

  /** How long a detached attempt lasts without a heartbeat. */
  get attemptLeaseMs(): number {
    return this.#services.config.board.terms.leaseMs;
  }

  session(name: string): RemoteSession {
    parseArgument(nameArgument, name, 'the session name');
    return new RemoteSession({ name, interactive: true, ...this.#services });
  }

  conch(name: string): RemoteConch {
    return new RemoteConch(this.#services.floor(parseArgument(nameArgument, name, 'the conch name')));
  }
}
