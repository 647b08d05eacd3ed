import { nameArgument, parseArgument } from '../base/arguments.js';
import { closedError } from '../base/error.js';
import { belongsToTask } from './board/attempt-prompts.js';
import { conchClients, type ConchClient } from './conch/conch-client.js';
import { createContext, type Context, type Ports } from './context.js';
import { builtInKinds } from './kinds.js';
import { linksFor } from './links.js';
import { channelWarner } from './notify/channel-checks.js';
import { sessionContexts, type SessionContext } from './prompts/session-context.js';
import { Session } from './prompts/session.js';

/** @internal */
export const nameOf = (what: string, name: string): string =>
  parseArgument(nameArgument, name, `the ${what} name`);

/**
 * The engine with every kind and link, and the sessions on it. `Handraise` adds the other features. The hook, which
 * starts before every tool call, has only this, and so loads none of their code.
 * @internal
 */
export class Core {
  readonly context: Context;
  readonly conchClient: (name: string) => ConchClient;
  readonly sessionContext: (name: string, interactive: boolean) => SessionContext;
  readonly #draining = new AbortController();
  readonly #closing = new AbortController();

  constructor(ports: Ports) {
    this.context = createContext(ports, {
      kinds: builtInKinds,
      links: linksFor(ports.config),
      closing: this.#closing.signal,
      draining: this.#draining.signal,
    });
    this.conchClient = conchClients(this.context);
    this.sessionContext = sessionContexts(this.context, {
      conchClient: this.conchClient,
      belongsToTask,
      warnIfUnserved: channelWarner(this.context),
    });
  }

  session(name: string, interactive = true): Session {
    return new Session(this.sessionContext(nameOf('session', name), interactive));
  }

  /** From now on, nothing new begins. */
  drain(): void {
    this.#draining.abort(closedError());
  }

  /** The store takes reports until `workEnded` resolves. */
  close(workEnded?: () => Promise<void>): Promise<void> {
    this.drain();
    this.#closing.abort(closedError());
    return this.context.engine.close(workEnded);
  }
}
