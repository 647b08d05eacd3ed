import { activityKind } from './actors/invoked/activity-kind.js';
import { taskKind } from './board/task-kind.js';
import { conchKind } from './conch/conch-kind.js';
import { backlogKind, consumerKind } from './consumers/consumer-kinds.js';
import type { ActorKind } from './engine/actor-kind.js';
import { jobKind } from './jobs/job-kind.js';
import { listenerKind } from './notify/listener-kind.js';
import { notificationKind } from './notify/notification-kind.js';
import { personKind } from './people/person-kind.js';
import { agentSessionKind } from './prompts/agent-session-kind.js';
import { grantKind } from './prompts/grant-kind.js';
import { promptKind } from './prompts/prompt-kind.js';

/** Any kind that is added later must have an id that begins with `handraise`, since users' machines may have the rest. */
export const builtInKinds: readonly ActorKind[] = [
  promptKind,
  grantKind,
  conchKind,
  jobKind,
  taskKind,
  notificationKind,
  activityKind,
  agentSessionKind,
  personKind,
  listenerKind,
  consumerKind,
  backlogKind,
];

export const builtInKindNames: readonly string[] = builtInKinds.map(({ machine }) => machine.id);
