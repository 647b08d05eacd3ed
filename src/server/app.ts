import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { getPath } from 'hono/utils/url';
import { Handraise } from '../internal.js';
import { authenticate, closedTo, ownSiteOnly, type Authenticated, type HostNames } from './access.js';
import { ApiError, errorResponse } from './api-error.js';
import { byToken, type Identify } from './caller.js';
import { agentBoardRoutes } from './routes/agent-board.js';
import { agentConchRoutes } from './routes/agent-conch.js';
import { agentSessionRoutes } from './routes/agent-session.js';
import { answerRoutes } from './routes/answers.js';
import { inboxViewRoutes, storeViewRoutes } from './routes/dashboard.js';
import { eventRoutes } from './routes/events.js';
import { steeringRoutes } from './routes/steering.js';
import type { Tokens } from './tokens.js';

export interface AppOptions extends HostNames {
  hr: Handraise;
  tokens: Tokens;
  /** Hears of bugs, of which a client is told nothing more. */
  warn: (fault: Error) => void;
  /** By default, `dist/dashboard`. */
  pageFolder?: string;
}

/** The order is the access rule: whatever is mounted below a `closedTo` is closed to that caller. */
function api(hr: Handraise, identify: Identify): Hono<Authenticated> {
  const remote = Handraise.remoteSideOf(hr);
  return new Hono<Authenticated>()
    .use(authenticate(identify))
    .route('/sessions', agentSessionRoutes(hr, remote))
    .route('/conches', agentConchRoutes(hr, remote))
    .route('/boards', agentBoardRoutes(hr, remote))
    .use(closedTo('agent'))
    .route('/', answerRoutes(hr))
    .route('/', eventRoutes(hr))
    .route('/view', inboxViewRoutes(hr))
    .use(closedTo('person'))
    .route('/', steeringRoutes(hr))
    .route('/view', storeViewRoutes(hr))
    .all('*', (c) => c.notFound());
}

export function createApp(options: AppOptions): Hono {
  const { hr, tokens, publicUrl, warn, pageFolder = builtPageFolder() } = options;
  // Some proxies take their prefix off, and some pass it on.
  const prefix = publicUrl?.pathname.replace(/\/$/, '') ?? '';
  const withoutPrefix = (path: string) => (path.startsWith(`${prefix}/`) ? path.slice(prefix.length) : path);

  return new Hono({ getPath: (request) => withoutPrefix(getPath(request)) })
    .use(strictHeaders, ownSiteOnly(options), async (c, next) => {
      c.header('Cache-Control', 'no-store');
      // The page's links are relative, so its own address must end in a slash.
      return c.req.path === prefix ? c.redirect(`${prefix}/`) : next();
    })
    .route('/api', api(hr, byToken(hr, tokens)))
    .use(pageFiles(pageFolder))
    .notFound((c) => {
      throw new ApiError('not_found', `There is no route ${c.req.method} ${c.req.path}.`);
    })
    .onError((error, c) => errorResponse(c, error, warn));
}

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The page shows what agents wrote, and holds the human's token. So nothing inline or foreign runs in it. */
const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: [...SELF, 'data:'],
    fontSrc: SELF,
    connectSrc: SELF,
    manifestSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  xFrameOptions: 'DENY',
  // That is for the owner of the proxy's domain to choose.
  strictTransportSecurity: false,
});

/** The build puts this code in `dist/chunks`, and the page in `dist/dashboard`. */
const builtPageFolder = (): string => fileURLToPath(new URL('../dashboard', import.meta.url));

/** The files of the page hold no data, and need no token. */
function pageFiles(folder: string): MiddlewareHandler {
  if (existsSync(folder)) return serveStatic({ root: folder });
  return () => {
    throw new ApiError(
      'not_found',
      'The page is not built. Run `npm run build`, and start the server again.',
    );
  };
}
