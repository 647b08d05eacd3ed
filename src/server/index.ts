import * as z from 'zod';
import type { Handraise, Identity } from '../index.js';
import { functionArgument, Handraise as Runtime, parseArgument } from '../internal.js';
import { sameOriginOnly } from './access.js';
import { createApp } from './app.js';
import { bySignIn } from './caller.js';
import { mountedPath } from './mounted-path.js';
import { pageFiles } from './page-files.js';
import { stopSignal } from './stop-signal.js';
import { readVariable, TOKEN_VARIABLES } from './tokens.js';

export interface HandlerOptions<AppRequest extends Request = Request> {
  /**
   * Who sends this request, by your app's own sign-in. If it gives nothing or throws, the answer is 401. An open
   * event stream asks again before each message, and ends once the answer differs. It must not read the body.
   */
  authenticate(request: AppRequest): Identity | null | undefined | Promise<Identity | null | undefined>;
}

const runtimeArgument = z.custom(
  (value) => typeof value === 'object' && value !== null && 'inbox' in value,
  'must be what `await open()` gives',
);
const handlerOptions = z.strictObject({ authenticate: functionArgument });

/**
 * The inbox page and its API, for any path of your own app. Send it that path and all below it.
 * @example
 * const handler = createHandler(hr, { authenticate: (request) => personSignedInTo(request) });
 * export { handler as GET, handler as POST };
 */
export function createHandler<AppRequest extends Request = Request>(
  hr: Handraise,
  options: HandlerOptions<AppRequest>,
): (request: AppRequest) => Promise<Response> {
  parseArgument(runtimeArgument, hr, 'hr');
  parseArgument(handlerOptions, options, 'options');
  const warn = (fault: Error) => Runtime.engineOf(hr).warn(fault);
  // Each request reaches `authenticate` as the very object that the handler was given.
  const signIn: HandlerOptions = options;
  const fileNames = Object.keys(pageFiles);
  const app = createApp({
    hr,
    pathOf: (request) => mountedPath(request, fileNames),
    checkSite: sameOriginOnly,
    identify: bySignIn((request) => signIn.authenticate(request), warn),
    page: { files: pageFiles, signIn: 'app' },
    stopSignals: () => [stopSignal()],
    metricsToken: readVariable(TOKEN_VARIABLES.metrics, process.env),
    warn,
  });
  return async (request) => app.fetch(request);
}
