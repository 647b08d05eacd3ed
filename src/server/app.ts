import { Hono, type MiddlewareHandler } from 'hono';
import { Handraise } from '../internal.js';
import { authenticate, closedTo, type Authenticated } from './access.js';
import { ApiError, errorResponse } from './api-error.js';
import { endStreamsOn } from './event-stream.js';
import { servePage, strictHeaders, type Page } from './page.js';
import { logRequests, type LoggedRequest } from './request-log.js';
import { agentBoardRoutes } from './routes/agent-board.js';
import { agentConchRoutes } from './routes/agent-conch.js';
import { agentSessionRoutes } from './routes/agent-session.js';
import { answerRoutes } from './routes/answers.js';
import { inboxViewRoutes, storeViewRoutes } from './routes/dashboard.js';
import { deskRoutes, frameRoutes } from './routes/desk.js';
import { eventRoutes } from './routes/events.js';
import { monitoringRoutes, type MonitoringOptions } from './routes/monitoring.js';
import { historyRoutes, taskSearchRoutes } from './routes/search.js';
import { steeringRoutes } from './routes/steering.js';

/** All in which `handraise serve` and a handler in somebody's app differ. */
export interface AppOptions extends MonitoringOptions {
  /** The request's path, without whatever the app is mounted under. */
  pathOf: (request: Request) => string;
  /** Keeps other sites' pages out. It runs before the API and the page. */
  checkSite: MiddlewareHandler;
  page: Page;
  /** Where the connected coding agents look to see whether the human is away. A mounted handler has none. */
  home?: string | undefined;
  /** What ends the event streams, besides the closing of the runtime. */
  stopSignals?: () => AbortSignal[];
  /** Hears of bugs, of which a client is told nothing more. */
  warn: (fault: Error) => void;
  log?: ((request: LoggedRequest) => void) | undefined;
}

/** The order is the access rule: whatever is mounted below a `closedTo` is closed to that caller. */
function api({ hr, home, identify, stopSignals = () => [] }: AppOptions): Hono<Authenticated> {
  const remote = Handraise.remoteSideOf(hr);
  const { draining } = Handraise.settingsOf(hr);
  return new Hono<Authenticated>()
    .use(
      authenticate(identify),
      endStreamsOn(() => [draining, ...stopSignals()]),
    )
    .route('/sessions', agentSessionRoutes(hr, remote))
    .route('/conches', agentConchRoutes(hr, remote))
    .route('/boards', agentBoardRoutes(hr, remote))
    .use(closedTo('agent'))
    .route('/', answerRoutes(hr))
    .route('/', eventRoutes(hr))
    .route('/view', inboxViewRoutes(hr))
    .route('/view', frameRoutes(hr, home))
    .route('/view', historyRoutes(hr))
    .use(closedTo('person'))
    .route('/view', home === undefined ? new Hono() : deskRoutes(hr, home))
    .route('/', steeringRoutes(hr))
    .route('/view', taskSearchRoutes(hr))
    .route('/view', storeViewRoutes(hr))
    .all('*', (c) => c.notFound());
}

export function createApp(options: AppOptions): Hono {
  const { pathOf, checkSite, page, warn, log } = options;
  const app = new Hono({ getPath: pathOf });
  if (log) app.use(logRequests(log));
  // A probe or a scraper comes by whatever name its network has for this server.
  return app
    .use(strictHeaders(page), neverCached)
    .route('/', monitoringRoutes(options))
    .use(checkSite)
    .route('/api', api(options))
    .use(servePage(page))
    .notFound((c) => {
      throw new ApiError('not_found', `There is no route ${c.req.method} ${c.req.path}.`);
    })
    .onError((error, c) => errorResponse(c, error, warn));
}

const neverCached: MiddlewareHandler = (c, next) => {
  c.header('Cache-Control', 'no-store');
  return next();
};
