export { doctor, type DoctorOptions } from './open.js';
export { open, type OpenOptions } from './open.js';
export { currentCall, type CurrentCall } from './base/scope.js';
export type { TickOptions, TickResult } from './runtime/activities/tick.js';
export type { ActorReceipt, Actors, NamedActors } from './runtime/actors/actors.js';
export type { MigrateResult } from './runtime/actors/deploys.js';
export type { ActorFilter } from './runtime/actors/listing.js';
export {
  fromGuard,
  fromPrompt,
  fromQuestion,
  fromTask,
  type TaskOutcome,
} from './runtime/actors/invoked/request-logic.js';
export type { ActorHandle, ActorView, SendOptions } from './runtime/engine/handle.js';
export type { ActorSnapshot, SnapshotFilter, Snapshots } from './runtime/actors/snapshots.js';
export type { ActorVersioning, Migration, SavedState } from './runtime/actors/charts/charts.js';
export type { Attempt, AttemptReceipt } from './runtime/board/attempt.js';
export type { Board, WorkResult } from './runtime/board/board.js';
export type { ClaimOptions, ClaimOutcome } from './runtime/board/claim.js';
export type { WorkOptions } from './runtime/board/dispatcher.js';
export type { MergeOptions } from './runtime/board/merging.js';
export type { MergeResult, TaskDiff } from './runtime/ports/workspaces.js';
export type { LoadResult, Plan } from './runtime/board/plan.js';
export type { TaskFilter } from './runtime/board/queries.js';
export type { TaskDecisionOptions, TaskReceipt } from './runtime/board/steering.js';
export type { TaskRequest, WorkspaceRequest } from './runtime/board/task-request.js';
export type { Usage, UsageSum } from './machines/task/usage.js';
export type { Task, TaskState } from './runtime/board/task-view.js';
export type { TaskHandler } from './runtime/board/workers.js';
export type { WorkspaceLocation } from './runtime/ports/workspaces.js';
export type { AcquireOptions, AcquireOutcome, AcquireRefusal } from './runtime/conch/acquire.js';
export type { Conch, ConchReceipt } from './runtime/conch/conch.js';
export type { ConchState, ConchStatus, ConchHolder, ConchWaiter } from './runtime/conch/conch-status.js';
export { TurnLost, type Turn, type TurnLostCode, type TurnReceipt } from './runtime/conch/turn.js';
export type { ConsumerHandler } from './runtime/consumers/backlog-run.js';
export type { Consumer, ConsumerFilter } from './runtime/consumers/consumer.js';
export type { ConfigInput } from './runtime/config/settings.js';
export type { Diagnosis, DoctorFinding } from './runtime/maintenance/diagnosis.js';
export type { DiscardOptions, DiscardReceipt } from './runtime/maintenance/discard.js';
export type { BackupResult } from './runtime/maintenance/backup.js';
export type { RecoverResult } from './runtime/maintenance/recover.js';
export type { Stats } from './runtime/maintenance/stats.js';
export type { ExportResult } from './runtime/maintenance/export.js';
export type { ImportResult } from './runtime/maintenance/import.js';
export type { PruneOptions, PruneResult } from './runtime/maintenance/prune.js';
export type { Duration } from './base/duration.js';
export type { Clock } from './base/clock.js';
export { HandraiseError, type ErrorCode } from './base/error.js';
export type { EventFilter, JournalEvent } from './runtime/engine/events.js';
export type { AuditEntry } from './runtime/prompts/audit/audit-entry.js';
export type { AuditFilter } from './runtime/prompts/audit/audit-filter.js';
export type { Grant, GrantReceipt, Grants } from './runtime/prompts/grants.js';
export type { CloseOptions, Handraise, SessionOptions } from './runtime/handraise.js';
export type { ByOptions } from './base/operator.js';
export type { InboxItem, InboxOptions } from './runtime/inbox.js';
export type { JobEnding, JobEndingCause } from './machines/job/ending.js';
export type { JobLogs, JobUsage } from './runtime/ports/children.js';
export type { Job, JobResult, JobState } from './runtime/jobs/job.js';
export type { JobReporter } from './runtime/jobs/job-reporter.js';
export type { CommandJobSpec, HandlerJobSpec, JobHandlerContext, JobSpec } from './runtime/jobs/job-spec.js';
export type { JobPool, JobPoolOptions } from './runtime/jobs/pool.js';
export type { InboxNotification } from './runtime/notify/message.js';
export type { Notifier, NotifyHandler, NotifyOptions } from './runtime/notify/notifier.js';
export type { People, Person, PersonFilter, PersonReceipt, TokenReceipt } from './runtime/people/people.js';
export type { AgentTokenOptions, PersonOptions } from './runtime/people/profile.js';
export type { Identity } from './runtime/prompts/audience.js';
export type { WaitOptions } from './base/wait-limit.js';
export type { Approvers } from './runtime/config/policy/approvers.js';
export type { PolicyCall, PolicyFunction } from './runtime/config/policy/policy-function.js';
export type { Rule } from './runtime/config/policy/rule.js';
export type { AnswerOptions, ApproveOptions, DenyOptions, SettleOptions } from './runtime/prompts/answers.js';
export type { Prompt, PromptApprovers, PromptDecision, PromptState } from './runtime/prompts/prompt-view.js';
export type { PromptFilter, Prompts, PromptReceipt } from './runtime/prompts/prompts.js';
export type { DeadlineOutcome } from './runtime/prompts/deadline.js';
export type { GuardedCall } from './runtime/prompts/guard-all.js';
export type { LimitRequest } from './runtime/prompts/iteration-limit.js';
export type {
  AskOutcome,
  GuardOutcome,
  LimitOutcome,
  ProposedCall,
  NoGoOutcome,
  QuestionOutcome,
} from './runtime/prompts/outcomes.js';
export type {
  AskRequest,
  GuardRequest,
  RequestKey,
  OnOpen,
  QuestionRequest,
  RequestOptions,
} from './runtime/prompts/request.js';
export type { CallContext, GuardedFunction } from './runtime/prompts/runner.js';
export type { RaisedPrompt, Session } from './runtime/prompts/session.js';
