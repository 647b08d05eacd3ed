export { activityMachine } from './activity/machine.js';
export { backlogMachine } from './backlog/machine.js';
export type { BacklogContext, BacklogEvent, BacklogFact } from './backlog/setup.js';
export { conchMachine } from './conch/machine.js';
export type { ConchContext, ConchEvent, ConchFact } from './conch/protocol.js';
export { consumerMachine, type ConsumerContext, type ConsumerEvent } from './consumer/machine.js';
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
export { listenerMachine } from './listener/machine.js';
export {
  notificationMachine,
  type NotificationContext,
  type NotificationEvent,
  type NotificationSubject,
} from './notification/machine.js';
export type { Owner, ProcessIdentity, Verdict } from './owner.js';
export { personMachine, type PersonContext, type PersonEvent, type PersonFact } from './person/machine.js';
export { promptMachine } from './prompt/machine.js';
export type { PromptContext, PromptEvent, PromptFact, PromptRequest } from './prompt/protocol.js';
export {
  sessionMachine,
  type SessionContext,
  type SessionEvent,
  type SessionFact,
} from './session/machine.js';
export { taskMachine } from './task/machine.js';
export type { TaskContext, TaskEvent, TaskFact, TaskSpec } from './task/protocol.js';
