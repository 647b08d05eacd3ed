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
    /** Any of these ends an event stream. */
    stopSignals: () => AbortSignal[];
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

/**
 * A browser sends the app's cookies with any site's request, so the API takes only those of the app's own pages.
 * A sibling subdomain counts as another site. Anybody may link to the page, whose files hold no data.
 */
export const sameOriginOnly: MiddlewareHandler = (c, next) => {
  if (!c.req.path.startsWith('/api/') || isSameOrigin(c.req.raw)) return next();
  throw new ApiError(
    'foreign_origin',
    `A page from ${c.req.header('Origin') ?? 'another site'} may not use this sign-in. If that is your own app, have its proxy pass the Host header on.`,
  );
};

function isSameOrigin({ headers, url }: Request): boolean {
  // The browser's own word, which holds behind any proxy. It is not sent over plain HTTP, but for localhost.
  const site = headers.get('Sec-Fetch-Site');
  if (site !== null) return site === 'same-origin' || site === 'none';
  const origin = headers.get('Origin');
  // With neither, it is no browser's, or a read whose answer the browser keeps from the page.
  if (origin === null) return true;

  const forwarded = (name: string) => headers.get(`X-Forwarded-${name}`)?.split(',')[0]?.trim();
  const { host, protocol } = new URL(url);
  const hosts = [host, headers.get('Host')];
  const isAmong = (scheme: string, names: (string | null | undefined)[]) =>
    names.some((name) => name && URL.parse(`${scheme}://${name}`)?.origin === origin);
  // A proxy that ends TLS hands an https page's request on as http. The reverse is never the same site.
  const isPlain = protocol === 'http:' && forwarded('Proto') !== 'https';
  return isAmong('https', [...hosts, forwarded('Host')]) || (isPlain && isAmong('http', hosts));
}

export function authenticate(identify: Identify): MiddlewareHandler<Authenticated> {
  return async (c, next) => {
    const caller = await identify(c.req.raw);
    c.set('caller', caller);
    c.set('confirmCaller', async () => {
      if (!isDeepStrictEqual(await identify(c.req.raw), caller))
        throw new ApiError(
          'unauthorized',
          'Who you are, or what you may do, has changed. Send the request again.',
        );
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
        : `A person's sign-in is for their inbox, and cannot ${request}. Nothing has changed.`,
    );
  };
}
