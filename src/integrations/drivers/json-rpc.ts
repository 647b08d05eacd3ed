import { textIn, type Fields } from '../coding-agents/events.js';
import type { AgentProcess } from './agent-process.js';
import { fieldsIn } from './fields.js';

const METHOD_NOT_FOUND = -32601;

export class RpcError extends Error {
  readonly code: unknown;

  constructor({ code, message, data }: Fields) {
    const details = textIn(data) ?? textIn(fieldsIn(data).details) ?? textIn(fieldsIn(data).message);
    super([textIn(message) ?? 'It gave an error with no message.', details].filter(Boolean).join(': '));
    this.code = code;
  }
}

export interface RpcHandlers {
  onNotification(method: string, params: Fields): Promise<void> | void;
  /** Gives nothing for a method that it does not have. */
  onRequest(
    request: { id: unknown; method: string; params: Fields },
    respond: (result: object) => Promise<void>,
  ): Promise<void> | undefined;
}

/** JSON-RPC with an agent, a message to a line. A call to one that has died stays open: its host hears of that. */
export class JsonRpc {
  readonly #agent: AgentProcess;
  readonly #open = new Map<unknown, (response: Fields) => void>();
  #calls = 0;

  constructor(agent: AgentProcess, handlers: RpcHandlers) {
    this.#agent = agent;
    agent.onMessage((message) => {
      const [id, method, params] = [message.id, textIn(message.method), fieldsIn(message.params)];
      if (method === undefined) return this.#open.get(id)?.(message);
      if (id === undefined) return handlers.onNotification(method, params);
      return (
        handlers.onRequest({ id, method, params }, (result) => this.#send({ id, result })) ??
        this.#send({ id, error: { code: METHOD_NOT_FOUND, message: `handraise has no ${method}.` } })
      );
    });
  }

  async call(method: string, params: object): Promise<Fields> {
    const id = ++this.#calls;
    const { result, error } = await new Promise<Fields>((resolve, reject) => {
      this.#open.set(id, resolve);
      this.#send({ id, method, params }).catch(reject);
    });
    this.#open.delete(id);
    if (error) throw new RpcError(fieldsIn(error));
    this.#agent.hasAnswered = true;
    return fieldsIn(result);
  }

  notify(method: string, params?: object): void {
    this.#send({ method, params }).catch(this.#agent.fail);
  }

  #send(message: object): Promise<void> {
    return this.#agent.send({ jsonrpc: '2.0', ...message });
  }
}
