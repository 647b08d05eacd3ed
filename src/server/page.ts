import { createHash } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { getMimeType } from 'hono/utils/mime';
import { ApiError } from './api-error.js';

export interface Page {
  files: Record<string, string>;
  /** Whether the page asks for a token, or leaves signing in to the app that it is mounted in. */
  signIn: 'token' | 'app';
}

/** The files of the page hold no data, and need no sign-in. */
export function servePage({ files, signIn }: Page): MiddlewareHandler {
  const texts = new Map(Object.entries(files));
  const html = texts.get('index.html');
  if (html) texts.set('index.html', html.replace('data-sign-in="token"', `data-sign-in="${signIn}"`));
  return async (c, next) => {
    if (!html)
      throw new ApiError(
        'not_found',
        'The page is not built. Run `npm run build`, and start the server again.',
      );
    const name = c.req.path.slice(1) || 'index.html';
    const text = ['GET', 'HEAD'].includes(c.req.method) ? texts.get(name) : undefined;
    return text === undefined ? next() : c.body(text, 200, { 'Content-Type': getMimeType(name) ?? '' });
  };
}

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The page shows what agents wrote, and answers for a human. So only its own scripts run, and nobody may frame it. */
export function strictHeaders({ files }: Page): MiddlewareHandler {
  const loader = /<script type="module">(.*?)<\/script>/s.exec(files['index.html'] ?? '')?.[1] ?? '';
  return secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: [...SELF, `'sha256-${createHash('sha256').update(loader).digest('base64')}'`],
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
    // That is for the owner of the domain to choose.
    strictTransportSecurity: false,
  });
}
