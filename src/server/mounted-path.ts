import { getPath } from 'hono/utils/url';

/** Up to the last `/api/` that a route follows. The first may belong to the base path, as in `/api/handraise`. */
const ROUTE = /^.*(\/api\/(?:actors|boards|conches|events|grants|inbox|prompts|sessions|view)(?:\/.*)?)$/s;
/** Below a base path, an `/api/` that no route follows. */
const NO_ROUTE = /^.+(\/api\/.*)$/s;

/**
 * The path of a request as if the handler were mounted at the root. It is read from its end, since a framework or a
 * proxy may or may not have taken the base path off. What is neither a route nor a file is the base path itself.
 */
export function mountedPath(request: Request, fileNames: string[]): string {
  const path = getPath(request).replace(/\/$/, '');
  const last = path.slice(path.lastIndexOf('/') + 1);
  const isRead = ['GET', 'HEAD'].includes(request.method);
  if (isRead && [...fileNames, 'healthz', 'metrics'].includes(last)) return `/${last}`;
  // A browser that opens `/api/inbox` may well have come to the base path.
  if (isRead && request.headers.get('Accept')?.startsWith('text/html')) return '/';
  return (ROUTE.exec(path) ?? NO_ROUTE.exec(path))?.[1] ?? '/';
}
