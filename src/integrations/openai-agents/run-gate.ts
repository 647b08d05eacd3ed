import type { RunContext } from '@openai/agents';
import * as z from 'zod';
import { parseArgument } from '../../internal.js';
import { turnOption, type PerCall, type SharedOptions } from '../tools/options.js';
import { ToolGate, type ToolCall } from '../tools/tool-gate.js';
import { ProgramSdk } from './program-sdk.js';

export interface GuardToolsOptions<Context = unknown> extends SharedOptions<RunContext<Context>> {
  /**
   * Names the user's turn, such as their message's id: the same for a resume or a restart, and new for the
   * next `run`. The SDK shows a tool nothing that tells one run from another.
   */
  turn: PerCall<string | number, RunContext<Context>>;
}

/** @internal */
export type Call = Omit<ToolCall<RunContext>, 'key'> & { key: Key | null };

const storedKey = z.object({ key: z.array(z.union([z.string(), z.number()])) });

type Key = z.output<typeof storedKey>['key'];

/** @internal The gate that all kinds of tool in a run share. */
export class RunGate extends ToolGate<RunContext> {
  readonly sdk = new ProgramSdk();
  readonly #turn: GuardToolsOptions['turn'];

  constructor(options: GuardToolsOptions) {
    super('openai-agents', options);
    this.#turn = options.turn;
  }

  keyOf(context: RunContext, callId: string | undefined): Key | null {
    const turn = typeof this.#turn === 'function' ? this.#turn(context) : this.#turn;
    parseArgument(turnOption, turn, 'options.turn');
    // The SDK keeps one agent from repeating an id, but not two, or an agent that serves as a tool twice. The count
    // of model requests tells those apart. It is no use to a resume, since a sibling agent may have added to it.
    const step = this.suspends ? [] : [context.usage.requests];
    return callId === undefined ? null : [turn, ...step, callId];
  }

  /** The key with which a resumed agent's call began. The count of model requests has moved on since. */
  async startingKeyOf({ tool, input, context, callId, key }: Call): Promise<Key | null> {
    if (this.suspends || key === null) return key;
    const stored = await this.sessionIn(context).metaOfCalls(tool, input);
    const keys = stored.map((meta) => storedKey.safeParse(meta).data?.key);
    return keys.findLast((each) => each?.[0] === key[0] && each?.at(-1) === callId) ?? key;
  }

  /** Whether the run must suspend, or stay suspended, for this call. */
  async suspendsAt(call: Call): Promise<boolean> {
    return (await this.suspendingPrompt(call)) !== undefined;
  }

  /** The prompt for which it must. */
  async suspendingPrompt({ key, ...call }: Call): Promise<string | undefined> {
    return this.suspends && key !== null ? this.pendingPrompt({ ...call, key }) : undefined;
  }
}
