import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { ApiError } from './api-error.js';

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The page shows what agents wrote, and holds the human's token. So nothing inline or foreign runs in it. */
export const strictHeaders = secureHeaders({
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
export const builtPageFolder = (): string => fileURLToPath(new URL('../dashboard', import.meta.url));

/** They hold no data, and need no token. */
export function pageFiles(folder: string): MiddlewareHandler {
  if (existsSync(folder)) return serveStatic({ root: folder });
  return () => {
    throw new ApiError(
      'not_found',
      'The page is not built. Run `npm run build`, and start the server again.',
    );
  };
}
