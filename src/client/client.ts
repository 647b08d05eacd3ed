import type {
  AnswerOptions,
  ApproveOptions,
  Grant,
  GrantReceipt,
  InboxItem,
  Prompt,
  PromptFilter,
  PromptReceipt,
  SettleOptions,
  TaskDecisionOptions,
  TaskDiff,
  TaskReceipt,
} from '../index.js';
import { Connection, HttpError, pathOf, type ClientOptions } from './connection.js';
import { liveInbox, type LiveInbox, type LiveInboxOptions } from './live-inbox.js';

/** The sign-in says who answers, so the library's options for that are left out. */
type Signed<Options> = Omit<Options, 'by' | 'groups' | 'via'>;

/** What a person can do over HTTP, with the library's names and receipts. A refusal throws an `HttpError`. */
export interface Client {
  /** What waits on this person now, oldest first. */
  inbox(): Promise<InboxItem[]>;
  /**
   * The same, kept up to date. Making it opens nothing.
   * @example
   * const inbox = client.liveInbox();
   * const useInbox = () => useSyncExternalStore(inbox.subscribe, inbox.getSnapshot, inbox.getServerSnapshot);
   */
  liveInbox(options?: LiveInboxOptions): LiveInbox;
  prompts: {
    list(filter?: PromptFilter): Promise<Prompt[]>;
    get(id: string): Promise<Prompt | undefined>;
    approve(id: string, options?: Signed<ApproveOptions>): Promise<PromptReceipt>;
    deny(id: string, options?: Signed<AnswerOptions>): Promise<PromptReceipt>;
    reply(id: string, text: string, options?: Signed<AnswerOptions>): Promise<PromptReceipt>;
    settle(id: string, options: Signed<SettleOptions>): Promise<PromptReceipt>;
  };
  grants: {
    list(): Promise<Grant[]>;
    revoke(id: string): Promise<GrantReceipt>;
  };
  board(name?: string): {
    diff(task: string): Promise<TaskDiff | undefined>;
    comment(task: string, text: string): Promise<TaskReceipt>;
    unblock(
      task: string,
      options?: { note?: string; approve?: boolean } & Signed<TaskDecisionOptions>,
    ): Promise<TaskReceipt>;
    accept(task: string, options?: { commit?: string } & Signed<TaskDecisionOptions>): Promise<TaskReceipt>;
    requestChanges(
      task: string,
      options: { feedback: string } & Signed<TaskDecisionOptions>,
    ): Promise<TaskReceipt>;
  };
}

/**
 * A client of `createHandler` or of `handraise serve`, for a browser or anything else with `fetch`.
 * @example
 * const client = createClient({ url: '/approvals' });
 * const { status } = await client.prompts.approve(id, { digest });
 */
export function createClient(options: ClientOptions): Client {
  if (typeof options?.url !== 'string' && !(options?.url instanceof URL))
    throw new TypeError("createClient needs the place of the handler, as in `{ url: '/approvals' }`.");
  const api = new Connection(options);
  return {
    inbox: () => api.read('inbox'),
    liveInbox: (liveOptions) => liveInbox(api, liveOptions),
    prompts: {
      list: (filter) => api.read('prompts', { ...filter }),
      // With no id, the path would be that of the list.
      get: async (id) => (id ? api.read<Prompt>(pathOf('prompts', id)).catch(noneIfNotFound) : undefined),
      approve: (id, body) => api.post(pathOf('prompts', id, 'approve'), body),
      deny: (id, body) => api.post(pathOf('prompts', id, 'deny'), body),
      reply: (id, text, body) => api.post(pathOf('prompts', id, 'reply'), { ...body, text }),
      settle: (id, body) => api.post(pathOf('prompts', id, 'settle'), body),
    },
    grants: {
      list: () => api.read('grants'),
      revoke: (id) => api.post(pathOf('grants', id, 'revoke')),
    },
    board(name = 'default') {
      const path = (task: string, verb: string) => pathOf('boards', name, 'tasks', task, verb);
      return {
        diff: (task) => api.read<TaskDiff>(path(task, 'diff')).catch(noneIfNotFound),
        comment: (task, text) => api.post(path(task, 'comment'), { text }),
        unblock: (task, body) => api.post(path(task, 'unblock'), body),
        accept: (task, body) => api.post(path(task, 'accept'), body),
        requestChanges: (task, body) => api.post(path(task, 'request-changes'), body),
      };
    },
  };
}

function noneIfNotFound(error: unknown): undefined {
  if (error instanceof HttpError && error.code === 'not_found') return undefined;
  throw error;
}
