export { conchMachine } from './conch.js';
export type { ConchContext, ConchEvent, ConchFact } from './conch-protocol.js';
export { grantMachine, type GrantContext, type GrantEvent } from './grant.js';
export type { Owner, ProcessIdentity, Verdict } from './owner.js';
export { promptMachine } from './prompt.js';
export type { PromptContext, PromptEvent, PromptFact, PromptRequest } from './prompt-protocol.js';
