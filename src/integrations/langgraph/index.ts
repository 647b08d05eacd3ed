export { guardTools, type GuardToolsOptions, type PromptInterrupt } from './guard-tools.js';
