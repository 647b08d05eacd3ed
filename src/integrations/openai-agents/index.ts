export { guardTools, type GuardToolsOptions } from './guard-tools.js';
export { prepareResume } from './prepare-resume.js';
