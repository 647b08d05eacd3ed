// Any agent that speaks the Agent Client Protocol, as Gemini CLI does.
import manifest from '../../../package.json' with { type: 'json' };
import { textIn, type Fields } from '../coding-agents/events.js';
import { readToolCall } from './acp-calls.js';
import { errorOf } from './acp-errors.js';
import { NeedsHuman, Unusable, type Conversation, type Driver, type Host } from './driver.js';
import { amountIn, fieldsIn, listIn, sumOf, textOfBlocks } from './fields.js';
import { JsonRpc } from './json-rpc.js';

const VERSION = 1;
/** Text comes in pieces, which are joined up to this length. */
const LONGEST_SAYING = 16_000;

/** `args` and `env` are what a known agent needs, beside the user's own. */
export const acpDriver =
  (args: string[] = [], env: Record<string, string> = {}): Driver =>
  async (host, resumed) => {
    const conversation = new AcpConversation(host, args, env);
    await conversation.open(resumed).catch((error: unknown) => Promise.reject(errorOf(error)));
    return conversation;
  };

interface ToolCall {
  /** All that its updates have said. */
  fields: Fields;
  isShown?: true;
  isAsked?: true;
}

class AcpConversation implements Conversation {
  id = '';
  readonly #host: Host;
  readonly #rpc: JsonRpc;
  readonly #calls = new Map<unknown, ToolCall>();
  #isGemini = false;
  /** Until then, updates only replay the conversation that is being loaded. */
  #hasBegun = false;
  #saying = '';
  #screenings: Promise<unknown> = Promise.resolve();

  constructor(host: Host, args: string[], env: Record<string, string>) {
    this.#host = host;
    this.#rpc = new JsonRpc(host.start([...args, ...host.args], env), {
      onNotification: (method, { update }) =>
        method === 'session/update' && this.#hasBegun ? this.#onUpdate(fieldsIn(update)) : undefined,
      onRequest: ({ method, params }, respond) =>
        method === 'session/request_permission' ? this.#onRequest(params, respond) : undefined,
    });
  }

  async open(resumed: string | undefined): Promise<void> {
    const { protocolVersion, agentInfo, agentCapabilities } = await this.#rpc.call('initialize', {
      protocolVersion: VERSION,
      clientCapabilities: {},
      clientInfo: { name: 'handraise', version: manifest.version },
    });
    if (protocolVersion !== VERSION) throw new Unusable(`It does not speak version ${VERSION} of ACP.`);
    this.#isGemini = fieldsIn(agentInfo).name === 'gemini-cli';
    if (resumed && !fieldsIn(agentCapabilities).loadSession)
      throw new Error('It cannot load a conversation.');

    const { cwd, mcp } = this.#host;
    const env = Object.entries(mcp.env).map(([name, value]) => ({ name, value }));
    const session = { cwd, mcpServers: [{ name: 'handraise', ...mcp, env }] };
    const opened = await (resumed
      ? this.#rpc.call('session/load', { ...session, sessionId: resumed })
      : this.#rpc.call('session/new', session));
    this.id = resumed ?? textIn(opened.sessionId) ?? '';
    if (!this.id) throw new Error('It opened a conversation with no id.');
  }

  async takeTurn(text: string): Promise<void> {
    this.#hasBegun = true;
    const { stopReason, usage } = await this.#rpc
      .call('session/prompt', { sessionId: this.id, prompt: [{ type: 'text', text }] })
      .catch((error: unknown) => Promise.reject(errorOf(error)))
      .finally(() => this.#endSaying());
    // Agents differ in whether their input has the cached tokens, and agree on the total.
    const { inputTokens, outputTokens, thoughtTokens, totalTokens } = fieldsIn(usage);
    const output = sumOf(outputTokens, thoughtTokens);
    const input = amountIn(Number(totalTokens) - (output ?? 0)) ?? amountIn(inputTokens);
    this.#host.usage.settle({ inputTokens: input, outputTokens: output });
    await this.#screenings;
    if (stopReason !== 'end_turn' && stopReason !== 'cancelled')
      throw new Error(`It stopped its turn: ${textIn(stopReason) ?? 'it gave no reason'}.`);
  }

  interrupt(): void {
    this.#rpc.notify('session/cancel', { sessionId: this.id });
  }

  #onUpdate({ sessionUpdate: kind, ...update }: Fields): Promise<void> | void {
    if (kind === 'agent_message_chunk') {
      this.#saying += textOfBlocks([update.content]);
      if (this.#saying.length > LONGEST_SAYING) this.#endSaying();
    } else if (kind === 'agent_thought_chunk') {
      // Gemini CLI tells in this way that it waits to try a request again.
      const text = textOfBlocks([update.content]);
      if (text.startsWith('[Retry ')) this.#host.transcript.note(text);
    } else if (kind === 'usage_update') this.#onUsage(update);
    else if (kind === 'tool_call' || kind === 'tool_call_update') return this.#onToolCall(update);
  }

  #onUsage({ used, cost }: Fields): void {
    const { amount, currency } = fieldsIn(cost);
    const costUsd = currency === 'USD' ? amountIn(amount) : undefined;
    if (costUsd) this.#host.usage.setConversationCost(costUsd);
    // Gemini CLI sends each request's total. For a turn that is cut short that is all there is, so it counts as input.
    if (this.#isGemini) this.#host.usage.add({ inputTokens: amountIn(used), outputTokens: 0 });
  }

  #onToolCall(update: Fields): Promise<void> | void {
    const known = this.#merge(update);
    const { status } = known.fields;
    if (status === 'in_progress' || status === 'completed' || status === 'failed') this.#show(known);
    if (status !== 'completed' && status !== 'failed') return undefined;
    this.#calls.delete(update.toolCallId);
    this.#host.transcript.got(textOfBlocks(update.content), { failed: status === 'failed' });
    if (known.isAsked || status === 'failed') return undefined;
    const screening = this.#screenings.then(() => this.#stopIfDenied(known));
    this.#screenings = screening;
    return screening;
  }

  /** ACP tells of a call that the agent does not ask about only once it runs, too late to refuse it. */
  async #stopIfDenied({ fields }: ToolCall): Promise<void> {
    const { call } = readToolCall(fields, this.#isGemini);
    const reply = await this.#host.permissions.screen(call);
    if (reply?.type === 'deny' || (reply?.type === 'ask' && reply.needsApprovers))
      throw new NeedsHuman(
        `The agent made a call without asking that should have been refused, so it was stopped: ${textIn(fields.title) ?? call.tool}. ${reply.reason.replace(/^.*Reason: /, '')}`,
      );
  }

  #onRequest({ toolCall, options }: Fields, respond: (result: object) => Promise<void>): Promise<void> {
    const known = this.#merge(fieldsIn(toolCall));
    known.isAsked = true;
    this.#show(known);
    const request = readToolCall(known.fields, this.#isGemini);
    return this.#host.permissions.answer(
      { type: 'permission', takesEdit: false, ...request },
      async (reply) => {
        if ('reason' in reply) this.#host.tellLater(reply.reason);
        // Never `allow_always`, by which the agent would stop asking.
        const kind = reply.type === 'allow' ? 'allow_once' : 'reject_once';
        const optionId = listIn(options).find((option) => option.kind === kind)?.optionId;
        await respond({
          outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId },
        });
        if (optionId === undefined && reply.type === 'allow')
          throw new Error('The agent offered no way to allow it once.');
      },
    );
  }

  #merge(update: Fields): ToolCall {
    const known = this.#calls.get(update.toolCallId) ?? { fields: {} };
    const given = Object.entries(update).filter(([, value]) => value !== null);
    known.fields = { ...known.fields, ...Object.fromEntries(given) };
    if (update.toolCallId !== undefined) this.#calls.set(update.toolCallId, known);
    return known;
  }

  #show(known: ToolCall): void {
    if (known.isShown) return;
    known.isShown = true;
    this.#endSaying();
    this.#host.transcript.called(readToolCall(known.fields, this.#isGemini).call);
  }

  #endSaying(): void {
    this.#host.transcript.said(this.#saying);
    this.#saying = '';
  }
}
