export type { CallRequest, ModelCall } from '../tools/call-request.js';
export type { DeferredCall, DeferredResult } from '../tools/deferred-calls.js';
export type { ResumeExplanation } from '../tools/resume-explanation.js';
export { guardTools } from './guard-tools.js';
export { explainResume, prepareResume } from './prepare-resume.js';
export type { GuardToolsOptions } from './run-gate.js';
export { runDeferred, type RunDeferredOptions } from './run-deferred.js';
