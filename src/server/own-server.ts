import type { Hono } from 'hono';
import { getPath } from 'hono/utils/url';
import { ownSiteOnly, type HostNames } from './access.js';
import { createApp, type AppOptions } from './app.js';
import { byToken } from './caller.js';
import { pageFiles } from './page-files.js';
import type { Tokens } from './tokens.js';

export interface OwnServerOptions extends HostNames, Pick<AppOptions, 'hr' | 'home' | 'warn' | 'log'> {
  tokens: Tokens;
  /** By default, the built page. */
  files?: Record<string, string>;
}

/** The app as `handraise serve` runs it: with a port to itself, and with tokens for a sign-in. */
export function createOwnServer(options: OwnServerOptions): Hono {
  const { hr, home, tokens, publicUrl, warn, log, files = pageFiles } = options;
  // Some proxies take their prefix off, and some pass it on.
  const prefix = publicUrl?.pathname.replace(/\/$/, '') ?? '';
  const withoutPrefix = (path: string) =>
    `${path}/`.startsWith(`${prefix}/`) ? path.slice(prefix.length) || '/' : path;

  return createApp({
    hr,
    home,
    pathOf: (request) => withoutPrefix(getPath(request)),
    checkSite: ownSiteOnly(options),
    identify: byToken(hr, tokens),
    page: { files, signIn: 'token' },
    metricsToken: tokens.metrics,
    warn,
    log,
  });
}
