import type { ActorSnapshot, Snapshots } from '../../index.js';
import type {
  ActivityContext,
  BacklogContext,
  ConsumerContext,
  ListenerContext,
  Machines,
  PersonContext,
  SessionContext,
} from '../../internal.js';
import { logicName } from '../../text/actor-words.js';
import { excerpt, isRecord } from '../../text/describe.js';

const LONGEST_LINE = 200;

/** One row of a list of actors. */
export interface ActorSummary {
  id: string;
  state: string;
  /** What it is, such as a prompt's title. It is the id, where that is a name which somebody chose. */
  title: string;
  /** What tells it from others of that title, such as who asked. */
  detail: string;
  isStuck: boolean;
}

interface BuiltInContexts {
  prompt: Machines.PromptContext;
  task: Machines.TaskContext;
  grant: Machines.GrantContext;
  conch: Machines.ConchContext;
  job: Machines.JobContext;
  notification: Machines.NotificationContext;
  'handraise-activity': ActivityContext;
  'handraise-session': SessionContext;
  'handraise-person': PersonContext;
  'handraise-listener': ListenerContext;
  'handraise-consumer': ConsumerContext;
  'handraise-backlog': BacklogContext;
}

type Words = [title: string | undefined, ...details: (string | false | undefined)[]];

/** Gives another actor's title, or its kind and id if it has gone. */
type TitleOf = (name: { kind: string; id: string }) => Promise<string>;

const WORDS: {
  [Kind in keyof BuiltInContexts]: (
    context: BuiltInContexts[Kind],
    titleOf: TitleOf,
  ) => Words | Promise<Words>;
} = {
  prompt: ({ request }) => [request.title, request.tool !== request.title && request.tool, request.session],
  task: ({ spec }) => [spec.title, `on the board ${spec.board}`, spec.assignee && `for ${spec.assignee}`],
  grant: ({ covers: { tool, prefix, inputDigest, session = 'every session' }, grantedBy }) => [
    prefix ? `${tool}: ${prefix.words.join(' ')} …` : `${tool} with ${inputDigest ? 'one' : 'any'} input`,
    `for ${session}`,
    `granted by ${grantedBy}`,
  ],
  conch: ({ turn, queue }) => [
    undefined,
    turn ? `held by ${turn.holder.session}` : 'nobody holds it',
    queue.length > 0 && `${queue.length} waiting`,
  ],
  job: async ({ request: { task, key, group }, progress, ending }, titleOf) => [
    task ? await titleOf({ kind: 'task', id: task }) : key,
    task ? 'a worker of this task' : `in the group ${group}`,
    ending?.reason ?? progress,
  ],
  notification: async ({ about, failures }, titleOf) => [
    await titleOf(about),
    `to ${about.channel ?? 'the notify command'}`,
    failures > 0 && `failed tries: ${failures}`,
  ],
  'handraise-activity': ({ work }) => [logicName(work.src), `for ${work.parent.kind} ${work.parent.id}`],
  'handraise-session': ({ name, project, branch }) => [name, project, branch],
  'handraise-person': ({ name, agent, groups }) => [name, agent ? 'an agent' : 'a person', groups.join(', ')],
  'handraise-listener': ({ channels, fault }) => [undefined, `listens for ${channels.join(', ')}`, fault],
  'handraise-consumer': ({ cursor }) => [undefined, `has read the journal up to entry ${cursor}`],
  'handraise-backlog': ({ consumer, subject, error }) => [`What ${consumer} has to handle`, subject, error],
};

const isBuiltIn = (kind: string): kind is keyof BuiltInContexts => Object.hasOwn(WORDS, kind);

async function wordsOfBuiltIn<Kind extends keyof BuiltInContexts>(
  kind: Kind,
  context: unknown,
  titleOf: TitleOf,
): Promise<Words> {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the kind's own chart wrote it
  return WORDS[kind](context as BuiltInContexts[Kind], titleOf);
}

/** Only its author knows what a user's context means, so this gives the fields that fit on a line. */
function wordsOfUsers({ snapshot: { context }, parent }: ActorSnapshot): Words {
  const fields = Object.entries(isRecord(context) ? context : {}).flatMap(([name, value]) =>
    typeof value === 'number' || (typeof value === 'string' && value)
      ? `${name}: ${excerpt(String(value), 60)}`
      : [],
  );
  return [undefined, parent && `below ${parent.kind} ${parent.id}`, ...fields];
}

function stateOf({ kind, state, snapshot: { status } }: ActorSnapshot): string {
  // As everywhere else, a built-in actor goes by its top-level state.
  if (isBuiltIn(kind)) return state.replace(/\..*/, '');
  // One that was stopped, or has failed, is still listed in the state that it was in.
  return status === 'stopped' || status === 'error' ? status : state;
}

export async function summaryOfActor(snapshots: Snapshots, actor: ActorSnapshot): Promise<ActorSummary> {
  const titleOf: TitleOf = async (name) => {
    // One that is damaged must not take the list with it.
    const other = await snapshots.get(name.kind, name.id).catch(() => undefined);
    return other ? (await summaryOfActor(snapshots, other)).title : `${name.kind} ${name.id}`;
  };
  const { kind, id, snapshot, timers } = actor;
  const [title = id, ...details] = isBuiltIn(kind)
    ? await wordsOfBuiltIn(kind, snapshot.context, titleOf)
    : wordsOfUsers(actor);
  return {
    id,
    state: stateOf(actor),
    title: excerpt(title, LONGEST_LINE),
    detail: excerpt(details.filter(Boolean).join(' · '), LONGEST_LINE),
    isStuck: timers.some(({ failures }) => failures),
  };
}
