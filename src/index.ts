export { doctor, type DoctorOptions } from './doctor.js';
export { open, type OpenOptions } from './open.js';
export type { Actors } from './runtime/actors/actors.js';
export { fromPrompt } from './runtime/actors/from-prompt.js';
export type { ActorHandle, ActorView } from './runtime/actors/handle.js';
export type { ActorSnapshot, SnapshotFilter, Snapshots } from './runtime/actors/snapshots.js';
export type { SavedState, ActorVersioning } from './runtime/actors/user-kind.js';
export type { Attempt, AttemptReceipt } from './runtime/board/attempt.js';
export type { Board, ClaimOutcome, WorkResult } from './runtime/board/board.js';
export type { ClaimOptions, TaskDecisionOptions, TaskFilter } from './runtime/board/board-options.js';
export type { WorkOptions } from './runtime/board/dispatcher.js';
export type { LoadResult, Plan } from './runtime/board/plan.js';
export type { TaskReceipt } from './runtime/board/task-receipt.js';
export type { TaskRequest, WorkspaceRequest } from './runtime/board/task-request.js';
export type { Task, TaskState } from './runtime/board/task-view.js';
export type { TaskHandler } from './runtime/board/workers.js';
export type { WorkspaceLocation } from './runtime/board/workspaces.js';
export type { AcquireOptions, AcquireOutcome, AcquireRefusal } from './runtime/conch/acquire.js';
export type { Conch, ConchReceipt } from './runtime/conch/conch.js';
export type { ConchState, ConchStatus, ConchHolder, ConchWaiter } from './runtime/conch/conch-status.js';
export { TurnLost, type Turn, type TurnLostCode, type TurnReceipt } from './runtime/conch/turn.js';
export type { ConfigInput } from './runtime/config-input.js';
export type { Diagnosis, DoctorFinding } from './runtime/data/checkup.js';
export type { DiscardOptions, DiscardReceipt } from './runtime/data/discard.js';
export type { ExportResult } from './runtime/data/export.js';
export type { ImportResult } from './runtime/data/import.js';
export type { PruneOptions, PruneResult } from './runtime/data/prune.js';
export type { Duration } from './runtime/duration.js';
export type { Clock } from './runtime/engine/clock.js';
export { HandraiseError, type ErrorCode } from './runtime/error.js';
export type { EventFilter, JournalEvent } from './runtime/events.js';
export type { Grant, GrantReceipt, Grants } from './runtime/grants/grants.js';
export type { Handraise, SessionOptions } from './runtime/handraise.js';
export type { ByOptions } from './runtime/human-only.js';
export type { InboxItem, InboxOptions } from './runtime/inbox.js';
export type { JobEnding, JobEndingCause } from './machines/job-ending.js';
export type { JobLogs, JobUsage } from './runtime/jobs/children.js';
export type { Job, JobResult, JobState } from './runtime/jobs/job.js';
export type { JobReporter } from './runtime/jobs/job-reporter.js';
export type { CommandJobSpec, HandlerJobSpec, JobHandlerContext, JobSpec } from './runtime/jobs/job-spec.js';
export type { JobPool, JobPoolOptions } from './runtime/jobs/pool.js';
export type { NotifyHandler } from './runtime/notify/delivery.js';
export type { InboxNotification } from './runtime/notify/message.js';
export type { Notifier, NotifyOptions } from './runtime/notify/notifier.js';
export type { WaitOptions } from './runtime/patience.js';
export type { Rule } from './runtime/policy/rule.js';
export type { AnswerOptions, ApproveOptions, DenyOptions, SettleOptions } from './runtime/prompts/answers.js';
export type { Prompt, PromptState } from './runtime/prompts/prompt-view.js';
export type { PromptFilter, Prompts, PromptReceipt } from './runtime/prompts/prompts.js';
export type { DeadlineOutcome } from './runtime/sessions/deadline.js';
export type { GuardedCall } from './runtime/sessions/guard-all.js';
export type { LimitRequest } from './runtime/sessions/iteration-limit.js';
export type {
  AskOutcome,
  GuardOutcome,
  LimitOutcome,
  NoGoOutcome,
  QuestionOutcome,
} from './runtime/sessions/outcomes.js';
export type {
  AskRequest,
  GuardRequest,
  RequestKey,
  OnOpen,
  QuestionRequest,
  RequestOptions,
} from './runtime/sessions/request.js';
export type { CallContext, GuardedFunction } from './runtime/sessions/runner.js';
export type { ProposedCall, RaisedPrompt, Session } from './runtime/sessions/session.js';
