import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { ApiError } from './api-error.js';
import { roleOf, type Role, type Tokens } from './tokens.js';

export interface Authenticated {
  Variables: { role: Role };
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

export function authenticate(tokens: Tokens): MiddlewareHandler<Authenticated> {
  return (c, next) => {
    const token = /^Bearer +(\S+)$/i.exec(c.req.header('Authorization') ?? '')?.[1];
    if (token === undefined)
      throw new ApiError('unauthorized', 'Send a token, in the header `Authorization: Bearer TOKEN`.');
    const role = roleOf(token, tokens);
    if (!role) {
      throw new ApiError(
        'unauthorized',
        'That is not a token of this server. They are in its home, in human.token and agent.token.',
      );
    }
    c.set('role', role);
    return next();
  };
}

export const humanOnly: MiddlewareHandler<Authenticated> = (c, next) => {
  if (c.get('role') === 'human') return next();
  throw new ApiError(
    'forbidden',
    `The agent's token cannot ${c.req.method} ${c.req.path}: that is for a human, or is no route. Nothing has changed.`,
  );
};
