// Codex, by the protocol of `codex app-server`. It speaks ACP only through an adapter package.
import manifest from '../../../package.json' with { type: 'json' };
import { shLine } from '../../internal.js';
import { serverResultOf } from '../coding-agents/codex.js';
import { textIn, type Fields } from '../coding-agents/events.js';
import { callOfItem, requestOf } from './codex-calls.js';
import { notSignedIn, Unusable, UsageLimit, type Conversation, type Driver, type Host } from './driver.js';
import { amountIn, fieldsIn, listIn, textOfBlocks } from './fields.js';
import { JsonRpc } from './json-rpc.js';

const SIGN_IN = 'Run "codex login".';
const STARTUP_SECONDS = 120;

export const driveCodex: Driver = async (host, resumed) => {
  const conversation = new CodexConversation(host);
  await conversation.open(resumed);
  return conversation;
};

class CodexConversation implements Conversation {
  id = '';
  readonly #host: Host;
  readonly #rpc: JsonRpc;
  readonly #hookLine: string;
  readonly #openRequests = new Map<unknown, AbortController>();
  /** Those under way, by id. A request to approve a patch names only that. */
  readonly #items = new Map<unknown, Fields>();
  /** By thread, since each subagent has its own. */
  readonly #tokensSoFar = new Map<unknown, unknown>();
  #turn: { id?: unknown; resolve(): void; reject(error: Error): void } | undefined;
  #resetsAt: number | undefined;

  constructor(host: Host) {
    this.#host = host;
    this.#hookLine = `exec ${shLine(host.hookFor('codex'))}`;
    const settings = [
      'approval_policy="on-request"',
      'sandbox_mode="workspace-write"',
      `hooks.PreToolUse=[{hooks=[{type="command",command=${JSON.stringify(this.#hookLine)}}]}]`,
    ];
    const agent = host.start(['app-server', ...settings.flatMap((one) => ['-c', one]), ...host.args]);
    this.#rpc = new JsonRpc(agent, {
      onNotification: (method, params) => this.#onNotification(method, params),
      onRequest: ({ id, method, params }, respond) => this.#onRequest(id, method, params, respond),
    });
  }

  async open(resumed: string | undefined): Promise<void> {
    const { cwd, mcp } = this.#host;
    await this.#rpc.call('initialize', { clientInfo: { name: 'handraise', version: manifest.version } });
    this.#rpc.notify('initialized');
    const { account, requiresOpenaiAuth } = await this.#rpc.call('account/read', {});
    if (requiresOpenaiAuth && !account) throw new Unusable(`It is not signed in. ${SIGN_IN}`);

    const handraise = {
      ...mcp,
      enabled: true,
      required: true,
      startup_timeout_sec: STARTUP_SECONDS,
      default_tools_approval_mode: 'approve',
    };
    const config = { 'mcp_servers.handraise': handraise, 'hooks.state': await this.#trustInOwnHook() };
    const { thread } = await (resumed
      ? this.#rpc.call('thread/resume', { threadId: resumed, excludeTurns: true, cwd, config })
      : this.#rpc.call('thread/start', { cwd, config }));
    this.id = String(fieldsIn(thread).id);
  }

  takeTurn(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#turn = { resolve, reject };
      this.#rpc.call('turn/start', { threadId: this.id, input: [{ type: 'text', text }] }).catch(reject);
    });
  }

  interrupt(): void {
    this.#rpc.call('turn/interrupt', { threadId: this.id, turnId: this.#turn?.id }).catch(() => {});
  }

  /** Only for the hook that this process was started with, and only while it runs. No file of the user's changes. */
  async #trustInOwnHook(): Promise<Fields> {
    const { data } = await this.#rpc.call('hooks/list', { cwds: [this.#host.cwd] });
    const own = listIn(data)
      .flatMap(({ hooks }) => listIn(hooks))
      .filter(({ source, command }) => source === 'sessionFlags' && command === this.#hookLine);
    if (own.length === 0)
      this.#host.transcript.note(
        'Its hooks are turned off, so deny rules hold only for the calls that it asks about.',
      );
    return Object.fromEntries(
      own.map(({ key, currentHash }) => [String(key), { trusted_hash: currentHash }]),
    );
  }

  #onRequest(id: unknown, method: string, params: Fields, respond: (result: object) => Promise<void>) {
    const request = requestOf(method, params, this.#items.get(params.itemId), this.#host.cwd);
    if (!request) return undefined;
    const withdrawn = new AbortController();
    this.#openRequests.set(id, withdrawn);
    return this.#host.permissions.answer({ ...request, withdrawn: withdrawn.signal }, async (reply) => {
      this.#openRequests.delete(id);
      // A refusal has no room for a reason, so that goes into the turn as a message.
      if ('reason' in reply) {
        const { threadId, turnId: expectedTurnId } = params;
        const input = [{ type: 'text', text: reply.reason }];
        await this.#rpc.call('turn/steer', { threadId, expectedTurnId, input }).catch(() => {});
      }
      await respond(serverResultOf(reply, method, params));
    });
  }

  #onNotification(method: string, params: Fields): void {
    const isOwn = params.threadId === this.id;
    const turn = fieldsIn(params.turn);
    switch (method) {
      case 'turn/started':
        if (isOwn && this.#turn) this.#turn.id = turn.id;
        return;
      case 'item/started':
        return this.#onItemStarted(fieldsIn(params.item));
      case 'item/completed':
        return this.#onItemCompleted(fieldsIn(params.item));
      case 'serverRequest/resolved':
        return this.#openRequests.get(params.requestId)?.abort();
      case 'thread/tokenUsage/updated':
        return this.#onTokens(params.threadId, fieldsIn(params.tokenUsage));
      case 'account/rateLimits/updated':
        this.#resetsAt = resetOf(fieldsIn(params.rateLimits));
        return;
      case 'error':
        if (params.willRetry) this.#host.transcript.note(wordsOf(fieldsIn(params.error)));
        return;
      case 'turn/completed':
        if (!isOwn) return;
        return turn.status === 'failed'
          ? this.#turn?.reject(this.#errorOf(fieldsIn(turn.error)))
          : this.#turn?.resolve();
    }
  }

  #onItemStarted(item: Fields): void {
    const call = callOfItem(item);
    if (!call) return;
    this.#items.set(item.id, item);
    this.#host.transcript.called(call);
  }

  #onItemCompleted({ id, type, text, status, aggregatedOutput, result, error }: Fields): void {
    const { transcript } = this.#host;
    if (type === 'agentMessage') transcript.said(textIn(text) ?? '');
    if (!this.#items.delete(id)) return;
    const output = textIn(aggregatedOutput) ?? textIn(fieldsIn(error).message);
    transcript.got(output ?? textOfBlocks(fieldsIn(result).content), {
      failed: status === 'failed' || status === 'declined',
    });
  }

  /** It repeats its last figures on a resume, and beside news of a limit. */
  #onTokens(thread: unknown, { total, last }: Fields): void {
    const { totalTokens } = fieldsIn(total);
    const isNew = this.#turn?.id !== undefined && totalTokens !== this.#tokensSoFar.get(thread);
    this.#tokensSoFar.set(thread, totalTokens);
    const { inputTokens, outputTokens } = fieldsIn(last);
    if (isNew)
      this.#host.usage.add({ inputTokens: amountIn(inputTokens), outputTokens: amountIn(outputTokens) });
  }

  #errorOf(error: Fields): Error {
    const words = wordsOf(error);
    const kind = textIn(error.codexErrorInfo) ?? '';
    const { httpStatusCode: status } = fieldsIn(Object.values(fieldsIn(error.codexErrorInfo))[0]);
    if (status === 429 || /^(?:usage|rate|\w+Spend)LimitExceeded$/.test(kind))
      return new UsageLimit(words, this.#resetsAt);
    if (status === 401 || kind === 'unauthorized') return notSignedIn(SIGN_IN, words);
    const isSetUpFault = kind === 'modelNotFound' || words.startsWith('Missing environment variable');
    return isSetUpFault ? new Unusable(words) : new Error(words);
  }
}

const wordsOf = ({ message, additionalDetails }: Fields) =>
  [textIn(message), textIn(additionalDetails)].filter(Boolean).join(' ') || 'Its turn failed.';

/** When the last of the windows that are full has ended. */
function resetOf({ primary, secondary }: Fields): number | undefined {
  const full = listIn([primary, secondary]).filter(({ usedPercent }) => Number(usedPercent) >= 100);
  return Math.max(0, ...full.map(({ resetsAt }) => amountIn(resetsAt) ?? 0)) * 1000 || undefined;
}
