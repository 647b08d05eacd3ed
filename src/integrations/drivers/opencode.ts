// opencode, by the HTTP API of `opencode serve`. Its ACP says nothing while it waits out a limit, counts only the
// tokens of a turn's last request, gives a refusal no reason, and passes on no request of a subagent.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { bestEffort } from '../../internal.js';
import { callIn, questionsIn, textIn, type AgentCall, type Fields } from '../coding-agents/events.js';
import { permissionIn, withFilesOfPatch } from '../coding-agents/opencode.js';
import type { AgentProcess } from './agent-process.js';
import { notSignedIn, Unusable, UsageLimit, type Conversation, type Driver, type Host } from './driver.js';
import { amountIn, fieldsIn, sumOf } from './fields.js';
import { linesOf } from './lines.js';

const SIGN_IN = 'Run "opencode auth login".';
/** It waits as long as the provider says, even for hours. Past this, the board waits instead, and frees the slot. */
const LONGEST_RETRY_MS = 60_000;
const [CALL_LOOKS, CALL_LOOK_MS] = [100, 50];

export const driveOpencode: Driver = async (host, resumed) => {
  const conversation = new OpencodeConversation(host);
  await conversation.open(resumed);
  return conversation;
};

interface ToolCall {
  call: AgentCall;
  isApproved?: boolean;
}

class OpencodeConversation implements Conversation {
  id = '';
  readonly #host: Host;
  readonly #agent: AgentProcess;
  readonly #password = randomUUID();
  readonly #openRequests = new Map<unknown, AbortController>();
  /** Those under way, by id. */
  readonly #calls = new Map<unknown, ToolCall>();
  #url = '';
  /** The `permission` settings, its own and those of each of its agents. */
  #settings: unknown[] = [];
  #turn: { resolve(): void; reject(error: Error): void } | undefined;

  constructor(host: Host) {
    this.#host = host;
    // Its server has no flags for these.
    const options = { model: { type: 'string', short: 'm' }, agent: { type: 'string' } } as const;
    const flags = bestEffort(() => parseArgs({ args: [...host.args], options }).values);
    if (!flags) throw new Unusable('As a worker, it takes no arguments but --model and --agent.');
    const { model, agent } = flags;
    const own = fieldsIn(bestEffort((): unknown => JSON.parse(process.env.OPENCODE_CONFIG_CONTENT ?? '')));
    const config = {
      ...own,
      ...(model && { model }),
      ...(agent && { default_agent: agent }),
      plugin: [own.plugin ?? [], pathToFileURL(join(host.scripts, 'opencode-worker-plugin.js')).href].flat(),
      mcp: {
        ...fieldsIn(own.mcp),
        handraise: {
          type: 'local',
          command: [host.mcp.command, ...host.mcp.args],
          enabled: true,
          timeout: 120_000,
        },
      },
    };
    this.#agent = host.start(['serve', '--hostname', '127.0.0.1', '--port', '0'], {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_SERVER_USERNAME: 'handraise',
      OPENCODE_SERVER_PASSWORD: this.#password,
      HANDRAISE_HOOK: JSON.stringify(host.hookFor('opencode')),
    });
  }

  async open(resumed: string | undefined): Promise<void> {
    this.#url = await new Promise((resolve) =>
      this.#agent.onLine((line) => {
        const url = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
        if (url) resolve(url);
        return url !== undefined;
      }),
    );
    const config = await this.#call('/config');
    this.#agent.hasAnswered = true;
    this.#settings = [config, ...Object.values(fieldsIn(config.agent))].map(
      (one) => fieldsIn(one).permission,
    );
    const { body } = await this.#fetch('/event');
    if (body) this.#follow(body).catch((error: unknown) => this.#agent.failUnlessItExits(error));
    const session = await (resumed
      ? this.#call(`/session/${encodeURIComponent(resumed)}`)
      : this.#call('/session', {}));
    this.id = String(session.id);
  }

  takeTurn(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#turn = { resolve, reject };
      this.#post(`/session/${this.id}/prompt_async`, { parts: [{ type: 'text', text }] }).catch(reject);
    });
  }

  interrupt(): void {
    this.#post(`/session/${this.id}/abort`, {}).catch(() => {});
  }

  async #fetch(path: string, body?: object): Promise<Response> {
    const response = await fetch(this.#url + path, {
      headers: {
        'content-type': 'application/json',
        authorization: `Basic ${btoa(`handraise:${this.#password}`)}`,
      },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (response.ok) return response;
    throw new Error(`It answered ${path} with ${response.status}: ${(await response.text()).slice(0, 1000)}`);
  }

  async #call(path: string, body?: object): Promise<Fields> {
    return fieldsIn(await (await this.#fetch(path, body)).json());
  }

  async #post(path: string, body: object): Promise<void> {
    await (await this.#fetch(path, body)).body?.cancel();
  }

  async #follow(events: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const line of linesOf(events)) {
      const { type, properties } = fieldsIn(
        line.startsWith('data:') && JSON.parse(line.slice('data:'.length)),
      );
      this.#onEvent(type, fieldsIn(properties))?.catch(this.#agent.fail);
    }
    throw new Error('It closed its stream of events.');
  }

  #onEvent(type: unknown, event: Fields): Promise<void> | void {
    const turn = event.sessionID === this.id ? this.#turn : undefined;
    switch (type) {
      case 'message.part.updated':
        return this.#onPart(fieldsIn(event.part));
      case 'permission.asked':
        return this.#onPermission(event);
      case 'question.asked':
        return this.#onQuestion(event);
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        return this.#openRequests.get(event.requestID)?.abort();
      case 'session.status':
        return this.#onStatus(fieldsIn(event.status));
      case 'session.error': {
        const error = fieldsIn(event.error);
        // It goes on after an overflow, with a summary of the conversation.
        if (error.name !== 'ContextOverflowError' && error.name !== 'MessageAbortedError')
          turn?.reject(errorOf(error));
        return undefined;
      }
      case 'session.idle':
        return turn?.resolve();
      default:
        return undefined;
    }
  }

  #onPart({ type, text, time, tool, callID, state, tokens, cost }: Fields): void {
    const { transcript, usage } = this.#host;
    // Only the model's text has times.
    if (type === 'text' && fieldsIn(time).end) transcript.said(textIn(text) ?? '');
    if (type === 'step-finish') {
      const { input, output, reasoning, cache } = fieldsIn(tokens);
      usage.add({
        inputTokens: sumOf(input, fieldsIn(cache).read, fieldsIn(cache).write),
        outputTokens: sumOf(output, reasoning),
        // It says 0 for a model whose price it does not know.
        costUsd: amountIn(cost) || undefined,
      });
    }
    const { status, input, output, error } = fieldsIn(state);
    const call = type === 'tool' && status !== 'pending' && withFilesOfPatch(callIn(tool, input));
    if (!call) return;
    if (!this.#calls.has(callID)) {
      this.#calls.set(callID, { call });
      transcript.called(call);
    }
    if (status === 'running') return;
    this.#calls.delete(callID);
    transcript.got(textIn(output) ?? textIn(error) ?? '', { failed: status === 'error' });
  }

  async #onPermission(event: Fields): Promise<void> {
    const reply = (body: object) => this.#post(`/permission/${textIn(event.id)}/reply`, body);
    const known = await this.#callOf(fieldsIn(event.tool));
    // For a call outside the project it asks about the folder, and then again about the call itself.
    if (known?.isApproved) return reply({ reply: 'once' });
    const request = permissionIn(event, known?.call, this.#settings);
    if (!request) return reply({ reply: 'reject', message: 'handraise cannot read this request.' });
    const { filePath, file_path: patched } = request.call.input;
    const edits =
      event.permission === 'edit' ? [filePath, patched].flat().flatMap((path) => textIn(path) ?? []) : [];
    await this.#host.permissions.answer(
      { ...request, edits, withdrawn: this.#withdrawal(event) },
      async (given) => {
        this.#openRequests.delete(event.id);
        if (known) known.isApproved = given.type === 'allow' && event.permission === 'external_directory';
        await reply('reason' in given ? { reply: 'reject', message: given.reason } : { reply: 'once' });
      },
    );
  }

  /** A request may come before the event that has its call's input. */
  async #callOf({ callID }: Fields): Promise<ToolCall | undefined> {
    if (callID === undefined) return undefined;
    for (let look = 0; look < CALL_LOOKS && !this.#calls.has(callID); look++) await sleep(CALL_LOOK_MS);
    return this.#calls.get(callID);
  }

  async #onQuestion(event: Fields): Promise<void> {
    const path = `/question/${textIn(event.id)}`;
    const request = questionsIn({ tool: 'question', input: { questions: event.questions } });
    if (!request) return this.#post(`${path}/reject`, {});
    await this.#host.permissions.answer({ ...request, withdrawn: this.#withdrawal(event) }, async (reply) => {
      this.#openRequests.delete(event.id);
      // A refusal has no room for a reason, and an answer may be any text.
      const answers = reply.type === 'answers' ? reply.answers : [['reason' in reply ? reply.reason : '']];
      await this.#post(`${path}/reply`, { answers });
    });
  }

  #withdrawal({ id }: Fields): AbortSignal {
    const withdrawn = new AbortController();
    this.#openRequests.set(id, withdrawn);
    return withdrawn.signal;
  }

  #onStatus({ type, message, next }: Fields): void {
    if (type !== 'retry') return;
    const [words, at] = [textIn(message) ?? 'Its request failed.', amountIn(next) ?? 0];
    if (at - Date.now() > LONGEST_RETRY_MS) this.#turn?.reject(new UsageLimit(words, at));
    else this.#host.transcript.note(`Its request failed, and it tries again: ${words}`);
  }
}

function errorOf({ name, data }: Fields): Error {
  const { message, statusCode: status } = fieldsIn(data);
  const words = textIn(message) ?? textIn(name) ?? 'Its turn failed.';
  if (status === 429) return new UsageLimit(words);
  if (status === 401 || name === 'ProviderAuthError') return notSignedIn(SIGN_IN, words);
  return /Model not found|ModelNotFoundError|no providers found/i.test(words)
    ? new Unusable(words)
    : new Error(words);
}
