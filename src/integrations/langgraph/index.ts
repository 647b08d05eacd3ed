export type { CallRequest, ModelCall } from '../tools/call-request.js';
export type { DeferredCall, DeferredResult } from '../tools/deferred-calls.js';
export { guardTools, type GuardToolsOptions, type PromptInterrupt } from './guard-tools.js';
export { runDeferred, type RunDeferredOptions } from './run-deferred.js';
