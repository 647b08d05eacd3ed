export { guardTools, type GuardedTools, type GuardToolsOptions } from './guard-tools.js';
export type { ToolNotice } from './notice.js';
export { prepareResume } from './prepare-resume.js';
