// Claude Code, by the control protocol that its own SDK uses. It speaks ACP only through an adapter package.
import { randomUUID } from 'node:crypto';
import { decisionOn, hookOutput, requestIn } from '../coding-agents/claude.js';
import { callIn, textIn, type Fields } from '../coding-agents/events.js';
import { tellModelOfEdit } from '../tell-model.js';
import type { AgentProcess } from './agent-process.js';
import { notSignedIn, Unusable, UsageLimit, type Conversation, type Driver, type Host } from './driver.js';
import { amountIn, fieldsIn, listIn, sumOf, textOfBlocks } from './fields.js';
import type { Used } from './usage-meter.js';

const SIGN_IN = 'Run "claude auth login", or set ANTHROPIC_API_KEY.';
const ACCOUNT_FAULTS = [
  'oauth_org_not_allowed',
  'account_on_hold',
  'verification_required',
  'billing_error',
  'cloud_credential_error',
  'model_not_found',
];
/** It tries a refused key ten times, over minutes. A token that can be renewed has been by then. */
const SIGN_IN_TRIES = 3;

export const driveClaude: Driver = async (host, resumed) => {
  const conversation = new ClaudeConversation(host, resumed);
  await conversation.open();
  return conversation;
};

class ClaudeConversation implements Conversation {
  readonly id: string;
  readonly #host: Host;
  readonly #agent: AgentProcess;
  readonly #openRequests = new Map<unknown, AbortController>();
  /** By the id of a call that is under way. */
  readonly #calls = new Map<unknown, { cwd?: string | undefined; edit?: Fields | undefined }>();
  /** What it waits for: the answer to `initialize`, or the end of a turn. */
  #waiter: { resolve(): void; reject(error: Error): void } | undefined;
  #countedMessage: unknown;
  #fault: string | undefined;
  #resetsAt: number | undefined;

  constructor(host: Host, resumed: string | undefined) {
    this.id = resumed ?? randomUUID();
    this.#host = host;
    // The server inherits its variables. On a command line, anyone could read the attempt's token.
    const { command, args } = host.mcp;
    const flags = {
      '--input-format': 'stream-json',
      '--output-format': 'stream-json',
      '--permission-prompt-tool': 'stdio',
      '--permission-mode': 'acceptEdits',
      '--mcp-config': JSON.stringify({ mcpServers: { handraise: { command, args, alwaysLoad: true } } }),
      [resumed ? '--resume' : '--session-id']: this.id,
    };
    this.#agent = host.start(['--print', '--verbose', ...Object.entries(flags).flat(), ...host.args], {
      // Or it would end its turn to wait for one, which looks like the end of its work.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    });
    this.#agent.onMessage((message) => this.#onMessage(message));
  }

  open(): Promise<void> {
    const hook = [{ hookCallbackIds: ['handraise'], onFailure: 'block' }];
    const hooks = { PreToolUse: hook, PostToolUse: [{ hookCallbackIds: ['handraise'] }] };
    return this.#sendAndWait(controlRequest({ subtype: 'initialize', hooks }, 'initialize'));
  }

  takeTurn(content: string): Promise<void> {
    this.#fault = undefined;
    return this.#sendAndWait({ type: 'user', message: { role: 'user', content } });
  }

  interrupt(): void {
    this.#agent.send(controlRequest({ subtype: 'interrupt' }, randomUUID())).catch(this.#agent.fail);
  }

  #sendAndWait(message: object): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiter = { resolve, reject };
      this.#agent.send(message).catch(reject);
    });
  }

  #onMessage(message: Fields): Promise<void> | void {
    this.#agent.hasAnswered = true;
    switch (message.type) {
      case 'control_request':
        return this.#onRequest(message.request_id, fieldsIn(message.request));
      case 'control_cancel_request':
        return this.#openRequests.get(message.request_id)?.abort();
      case 'control_response': {
        const { request_id: id, error } = fieldsIn(message.response);
        if (id !== 'initialize') return undefined;
        return error ? this.#waiter?.reject(new Error(textIn(error))) : this.#waiter?.resolve();
      }
      case 'assistant':
        return this.#onResponse(message);
      case 'user':
        for (const { type, content, is_error: failed } of listIn(fieldsIn(message.message).content))
          if (type === 'tool_result') this.#host.transcript.got(textOfBlocks(content), { failed: !!failed });
        return undefined;
      case 'rate_limit_event': {
        const { status, resetsAt } = fieldsIn(message.rate_limit_info);
        this.#resetsAt = status === 'rejected' ? millisecondsOf(resetsAt) : undefined;
        return undefined;
      }
      case 'system':
        return message.subtype === 'api_retry' ? this.#onRetry(message) : undefined;
      case 'result':
        return this.#onResult(message);
      default:
        return undefined;
    }
  }

  async #onRequest(id: unknown, request: Fields): Promise<void> {
    const respond = (fields: object) =>
      this.#agent.send({ type: 'control_response', response: { request_id: id, ...fields } });
    const succeed = (response: object) => respond({ subtype: 'success', response });
    if (request.subtype === 'hook_callback') return succeed(await this.#onHook(fieldsIn(request.input)));
    const call = request.subtype === 'can_use_tool' ? callIn(request.tool_name, request.input) : undefined;
    if (!call) return respond({ subtype: 'error', error: 'handraise cannot answer this request.' });

    const known = this.#calls.get(request.tool_use_id) ?? {};
    const asked = requestIn(call, { ...request, cwd: this.#host.cwd });
    if (!asked) return succeed({ behavior: 'deny', message: 'Ask with the tool ask_question instead.' });
    const withdrawn = new AbortController();
    this.#openRequests.set(id, withdrawn);
    await this.#host.permissions.answer(
      { ...asked, cwd: known.cwd, withdrawn: withdrawn.signal },
      (reply) => {
        if (reply.type === 'allow') known.edit = reply.edit;
        const decision = decisionOn(reply, asked);
        const isPlainAllow = reply.type === 'allow' && !reply.edit;
        return succeed(isPlainAllow ? { ...decision, updatedInput: call.input } : decision);
      },
    );
    this.#openRequests.delete(id);
  }

  async #onHook(event: Fields): Promise<object> {
    const call = callIn(event.tool_name, event.tool_input);
    if (!call) return {};
    if (event.hook_event_name === 'PostToolUse') {
      const edit = this.#calls.get(event.tool_use_id)?.edit;
      this.#calls.delete(event.tool_use_id);
      const text = edit && tellModelOfEdit(edit, { hasRun: true });
      return (text && hookOutput({ type: 'tell', text }, { type: 'callEnded' })) || {};
    }
    const cwd = textIn(event.cwd);
    this.#calls.set(event.tool_use_id, { cwd });
    const reply = await this.#host.permissions.screen(call, cwd);
    return (reply && hookOutput(reply, { type: 'call', call })) ?? {};
  }

  #onResponse({ message, error }: Fields): void {
    const { id, content, usage } = fieldsIn(message);
    const { transcript, usage: meter } = this.#host;
    // Claude Code words an error of the API as if the model had said it.
    this.#fault = textIn(error);
    if (error) return;
    for (const block of listIn(content)) {
      const call = block.type === 'tool_use' && callIn(block.name, block.input);
      if (call) transcript.called(call);
      else transcript.said(textIn(block.text) ?? '');
    }
    // Each block of a response comes as a message of its own, with the usage of all.
    if (id !== this.#countedMessage) meter.add(tokensIn(fieldsIn(usage)));
    this.#countedMessage = id;
  }

  #onRetry({ error, error_status: status, attempt, usage_limit: limit }: Fields): void {
    const words = [textIn(error), amountIn(status)].filter(Boolean).join(', ');
    this.#host.transcript.note(`Its request failed (${words}), and it tries again.`);
    const resetsAt = millisecondsOf(fieldsIn(limit).resets_at);
    if (resetsAt) this.#waiter?.reject(new UsageLimit('It has reached its usage limit.', resetsAt));
    else if (error === 'authentication_failed' && Number(attempt) >= SIGN_IN_TRIES)
      this.#waiter?.reject(notSignedIn(SIGN_IN, words));
  }

  #onResult(result: Fields): void {
    this.#settleUsage(result);
    if (!result.is_error) return this.#waiter?.resolve();
    const words =
      textIn(result.result) ?? textIn([result.errors].flat().join('\n')) ?? textIn(result.subtype) ?? '';
    this.#waiter?.reject(this.#errorOf(words, result.api_error_status));
  }

  #errorOf(words: string, status: unknown): Error {
    if (this.#fault === 'rate_limit' || status === 429) return new UsageLimit(words, this.#resetsAt);
    if (this.#fault === 'authentication_failed') return notSignedIn(SIGN_IN, words);
    return ACCOUNT_FAULTS.includes(this.#fault ?? '') ? new Unusable(words) : new Error(words);
  }

  #settleUsage({ model_usage_since_last_result: byModel, usage, total_cost_usd: total }: Fields): void {
    const meter = this.#host.usage;
    // Only the figures by model have its subagents', and earlier versions lack them.
    if (!byModel) {
      const costUsd = amountIn(total);
      if (costUsd) meter.setConversationCost(costUsd);
      return meter.settle(tokensIn(fieldsIn(usage)));
    }
    const models = listIn(Object.values(byModel));
    const sum = (...names: string[]) =>
      sumOf(0, ...models.flatMap((model) => names.map((name) => model[name])));
    meter.settle({
      inputTokens: sum('inputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens'),
      outputTokens: sum('outputTokens'),
      costUsd: sum('costUSD'),
    });
  }
}

const controlRequest = (request: object, id: string) => ({
  type: 'control_request',
  request_id: id,
  request,
});

const millisecondsOf = (seconds: unknown) => (amountIn(seconds) ?? 0) * 1000 || undefined;

const tokensIn = (usage: Fields): Used => ({
  inputTokens: sumOf(usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens),
  outputTokens: amountIn(usage.output_tokens),
});
