export { conchMachine } from './conch/machine.js';
export type { ConchContext, ConchEvent, ConchFact } from './conch/protocol.js';
export {
  grantMachine,
  type GrantContext,
  type GrantCoverage,
  type GrantEvent,
  type GrantFact,
} from './grant/machine.js';
export { jobMachine } from './job/machine.js';
export type { JobEnding, JobEndingCause } from './job/ending.js';
export type { JobContext, JobEvent, JobFact, JobInput, JobRequest } from './job/protocol.js';
export {
  notificationMachine,
  type NotificationContext,
  type NotificationEvent,
  type NotificationSubject,
} from './notification/machine.js';
export type { Owner, ProcessIdentity, Verdict } from './owner.js';
export { promptMachine } from './prompt/machine.js';
export type { PromptContext, PromptEvent, PromptFact, PromptRequest } from './prompt/protocol.js';
export { taskMachine } from './task/machine.js';
export type { TaskContext, TaskEvent, TaskFact, TaskSpec } from './task/protocol.js';
