import { Hono, type Context, type MiddlewareHandler } from 'hono';
import { Handraise, WaitLimit } from '../../internal.js';
import { authenticate, closedTo, type Authenticated } from '../access.js';
import { bearerOf, type Identify } from '../caller.js';
import { PROMETHEUS_TYPE, toPrometheus } from '../prometheus.js';
import { isSameToken } from '../tokens.js';

const HEALTHY_WITHIN_MS = 2000;

export interface MonitoringOptions {
  hr: Handraise;
  identify: Identify;
  /** It opens `/metrics` alone, so that Prometheus need hold no token that can approve. */
  metricsToken?: string | undefined;
}

/** For probes and scrapers. */
export function monitoringRoutes({ hr, identify, metricsToken }: MonitoringOptions): Hono<Authenticated> {
  const isHealthy = healthCheck(hr);
  const metrics = async (c: Context) =>
    c.body(toPrometheus(await hr.stats()), 200, { 'Content-Type': PROMETHEUS_TYPE });
  const forScraper: MiddlewareHandler = (c, next) =>
    metricsToken && isSameToken(bearerOf(c.req.raw) ?? '', metricsToken) ? metrics(c) : next();

  return new Hono<Authenticated>()
    .get('/healthz', async (c) =>
      (await isHealthy()) ? c.json({ status: 'ok' }) : c.json({ status: 'unavailable' }, 503),
    )
    .get('/metrics', forScraper, authenticate(identify), closedTo('agent'), closedTo('person'), metrics);
}

/** Anybody may ask, so checks share one read, and none piles up on a store that is silent. */
function healthCheck(hr: Handraise): () => Promise<boolean> {
  const { clock } = Handraise.engineOf(hr);
  const { draining } = Handraise.settingsOf(hr);
  let verdict: Promise<boolean> | undefined;
  const read = () =>
    hr
      .lastSeq()
      .then(
        () => true,
        () => false,
      )
      .finally(() => (verdict = undefined));
  return async () => {
    if (draining.aborted) return false;
    return (verdict ??= WaitLimit.of(clock, { wait: HEALTHY_WITHIN_MS }).race(read).then(Boolean));
  };
}
