import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { MiddlewareHandler } from 'hono';
import { ApiError } from './api-error.js';
import type { Caller, Identify } from './caller.js';

export interface Authenticated {
  Variables: {
    caller: Caller;
    /** Throws unless the request would still be taken as the same caller's, with the same groups. */
    confirmCaller: () => Promise<void>;
  };
}

/** No other site can have these names. The last two are what Docker and Podman call this machine. */
const LOCAL_NAMES = ['localhost', 'host.docker.internal', 'host.containers.internal'];

/** The names under which the server may be reached, besides the local ones and IP addresses. */
export interface HostNames {
  /** What it listens on. */
  host: string;
  publicUrl?: URL | undefined;
}

/**
 * Keeps other sites' pages out. One that points its own name at this machine shows that name in `Host`, so only
 * names need checking: an address cannot be pointed elsewhere. Any port will do, since ssh and Docker map them.
 */
export function ownSiteOnly({ host, publicUrl }: HostNames): MiddlewareHandler {
  const names = [...LOCAL_NAMES, host.toLowerCase(), publicUrl?.hostname];
  return (c, next) => {
    const url = new URL(c.req.url);
    if (!names.includes(url.hostname) && !isIP(url.hostname.replace(/^\[|\]$/g, ''))) {
      throw new ApiError(
        'foreign_host',
        `This server is not known as ${url.hostname}. If that name is yours, start it with --public-url.`,
      );
    }
    const origin = c.req.header('Origin');
    if (origin !== undefined && origin !== url.origin && origin !== publicUrl?.origin) {
      throw new ApiError(
        'foreign_origin',
        `A page from ${origin} may not use this server. If that is your proxy, start it with --public-url.`,
      );
    }
    return next();
  };
}

export function authenticate(identify: Identify): MiddlewareHandler<Authenticated> {
  return async (c, next) => {
    const caller = await identify(c.req.raw);
    c.set('caller', caller);
    c.set('confirmCaller', async () => {
      if (!isDeepStrictEqual(await identify(c.req.raw), caller))
        throw new ApiError('unauthorized', 'What this token may do has changed. Send the request again.');
    });
    return next();
  };
}

/** Closes what follows to one sort of caller. */
export function closedTo(role: 'agent' | 'person'): MiddlewareHandler<Authenticated> {
  return (c, next) => {
    if (c.get('caller').role !== role) return next();
    const request = `${c.req.method} ${c.req.path}`;
    throw new ApiError(
      'forbidden',
      role === 'agent'
        ? `The agent's token cannot ${request}: that is for a human, or is no route. Nothing has changed.`
        : `A person's token is for their inbox, and cannot ${request}. Nothing has changed.`,
    );
  };
}
