export { guardTools } from './guard-tools.js';
export { prepareResume } from './prepare-resume.js';
export type { GuardToolsOptions } from './run-gate.js';
