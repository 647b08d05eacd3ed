// What the command line, the server and the integrations need beyond `index.ts`. None of it is promised to users.
// A build takes only the modules whose names are used, so importing from here loads nothing else.

export { onAbort } from './base/abort.js';
export { functionArgument, nameArgument, parseArgument, textArgument } from './base/arguments.js';
export { coalesce } from './base/coalesce.js';
export { durationMs, storedDurationMs } from './base/duration.js';
export { hasCode, isStoreFault, isTransient, toError, warnOnce } from './base/error.js';
export { parseExactJson } from './base/exact-json.js';
export { formatBytes } from './base/format-bytes.js';
export { formatDuration } from './base/format-time.js';
export { CALLS_VARIABLE } from './base/inherited-chain.js';
export { digestOf, fromJsonText, toJsonText } from './base/json-text.js';
export { limits, tooLarge } from './base/limits.js';
export { requireHuman, userName, withAlias } from './base/operator.js';
export { randomId } from './base/random-id.js';
export { shLine } from './base/sh-line.js';
export { plainProse, visible, visibleJson, visibleText } from './base/visible.js';
export { WaitLimit } from './base/wait-limit.js';

export type { ActivityContext } from './machines/activity/protocol.js';
export type { BacklogContext } from './machines/backlog/setup.js';
export type { ConsumerContext } from './machines/consumer/machine.js';
export type * as Machines from './machines/index.js';
export type { ListenerContext } from './machines/listener/machine.js';
export type { PersonContext } from './machines/person/machine.js';
export type { SessionContext } from './machines/session/machine.js';

export type { ActorAdmin } from './runtime/actors/actor-admin.js';
export type { ActorReport, TreeMember, Waiting } from './runtime/actors/actor-report.js';
export type { Editions } from './runtime/actors/actor-survey.js';
export { referenceTo, spellOut } from './runtime/actors/charts/chart-reference.js';
export type { AgentSession, AgentSessions } from './runtime/agents/agent-sessions.js';
export { agentSessionName } from './runtime/agents/session-name.js';
export type { Assignment } from './runtime/board/assignment.js';
export { Board } from './runtime/board/board.js';
export type { CheckReport, ListedTask, Unattended, UnmergedWork } from './runtime/board/board-admin.js';
export { withoutCommands } from './runtime/board/briefing.js';
export { findTask, taskThatAsks, type TaskName } from './runtime/board/find-task.js';
export type { Places } from './runtime/board/places.js';
export { taskRequest } from './runtime/board/task-request.js';
export { TASK_STATES } from './runtime/board/task-view.js';
export {
  chatPlatformsIn,
  PLATFORMS,
  type ChannelSettings,
  type PlatformName,
} from './runtime/config/channels.js';
export type { Config, ConfigLayer } from './runtime/config/config.js';
export type { CallReading } from './runtime/config/policy/call-reading.js';
export { namePattern } from './runtime/config/policy/compile-rule.js';
export { commandWords } from './runtime/config/policy/match.js';
export { isBinding, loadPolicy, type Policy } from './runtime/config/policy/policy.js';
export { isShellTool } from './runtime/config/policy/shell-tools.js';
export { AGENT_NAMES, agentNameOf, commandOf, type AgentName } from './runtime/config/worker.js';
export { Handraise, type Remote } from './runtime/handraise.js';
export { inboxKinds, type InboxChange } from './runtime/inbox.js';
export { identityArgument, type PersonalPrompts } from './runtime/prompts/personal-prompts.js';
export type { Bots, ChatItem, Ending, Poster } from './runtime/notify/bots.js';
export type { Listener } from './runtime/notify/listener.js';
export { RateLimited } from './runtime/notify/delivery.js';
export type { ItemAddress } from './runtime/notify/waiting-item.js';
export type { BotToken, BotTokenName } from './runtime/ports/messenger.js';
export type { RemoteOutcome } from './runtime/prompts/remote-session.js';
export { AUDIT_TYPES } from './runtime/prompts/audit/audit-entry.js';
export { requestOptions } from './runtime/prompts/request.js';
export { isTaskSession, taskOfSession } from './runtime/prompts/task-session.js';
export type { Found, PastItem } from './runtime/search/searches.js';

export { isAway, switchAway } from './adapters/files/away.js';
export {
  connectionPath,
  isInConnectedAgent,
  readConnection,
  type Connection,
} from './adapters/files/connections.js';
export {
  cacheFolderOf,
  configPathOf,
  defaultHome,
  environmentFor,
  hasPassword,
  locate,
  parseServerUrl,
  schemeOf,
  storeOf,
  withoutPassword,
  type Location,
} from './adapters/files/location.js';
export { readBotToken } from './adapters/files/bot-tokens.js';
export { readJsonFile } from './adapters/files/json-file.js';
export { placeOf } from './adapters/files/project.js';
export { announceServer, runningServer, storeDigest } from './adapters/files/running-server.js';
export { readTextFile } from './adapters/files/text-file.js';
export { loadConfig, parsePlan, readConfigLayer } from './adapters/files/yaml-files.js';
export { takeLock } from './adapters/os/folder-lock.js';
export { bestEffort, codeOf } from './adapters/os/system-calls.js';
export {
  detectGroupSignal,
  startBehindGate,
  type CommandExit,
  type GatedCommand,
  type GroupSignalDetector,
} from './adapters/os/gated-command.js';
export { readTrimNotice } from './adapters/os/log-trimmer.js';
export { CannotStart, ownCommand } from './adapters/os/programs.js';
export { systemClock } from './adapters/os/system-clock.js';
export { systemPorts } from './adapters/system-ports.js';

export { openCore } from './open.js';
