import type { CallContext } from '../../index.js';
import {
  detectGroupSignal,
  environmentFor,
  startBehindGate,
  type CommandExit,
  type GatedCommand,
  type GroupSignalDetector,
} from '../../internal.js';
import { EXIT, onStopSignal } from '../exit.js';
import type { Invocation } from '../invocation.js';

/** The input of the tool `shell`. */
export interface ShellInput {
  command: string[];
  cwd: string;
  host: string;
}

/** What a human's edit must fit. It cannot move the command to another host. */
export function shellSchema(host: string): object {
  return {
    type: 'object',
    required: ['command', 'cwd', 'host'],
    additionalProperties: false,
    properties: {
      command: { type: 'array', minItems: 1, items: { type: 'string', pattern: '^[^\\u0000]*$' } },
      cwd: { type: 'string', pattern: '^/[^\\u0000]*$' },
      host: { const: host },
    },
  };
}

/** The exit code is the error's `code`, because that is what a replay keeps. */
export class CommandFailed extends Error {
  override readonly name = 'CommandFailed';
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

type CommandLine = Pick<ShellInput, 'command' | 'cwd'>;

/** What the command runs inside: a guarded call, or a turn. */
type RunContext = Pick<CallContext, 'env' | 'adopt'>;

interface ShellCallOptions {
  env: Record<string, string | undefined>;
  /** The descriptor that the command's stdout goes to. */
  stdout: 1 | 2;
}

/** One guarded command, and what a signal means at each point of its life. */
export class ShellCall {
  readonly #options: ShellCallOptions;
  readonly #controller = new AbortController();
  #running: { child: GatedCommand; detector: GroupSignalDetector } | undefined;
  #isUnderWay = false;
  readonly #signalsSeen = new Set<NodeJS.Signals>();

  constructor(options: ShellCallOptions) {
    this.#options = options;
  }

  /** For the request. Before the call begins it withdraws the prompt, and afterwards it means `unknown`. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  async interrupt(signal: NodeJS.Signals): Promise<void> {
    // Signals that come close together may be handled in either order, so only SIGINTs are counted here.
    const isFirstSigint = signal === 'SIGINT' && !this.#signalsSeen.has(signal);
    this.#signalsSeen.add(signal);
    // Before and after the command, all that the call can be waiting for is a human or the store.
    if (!this.#isUnderWay) this.#controller.abort();
    if (!this.#running) return;
    const { child, detector } = this.#running;
    // Ctrl-C has reached the command too, and many take a second one as an order to skip their clean-up.
    const hasReachedCommand = isFirstSigint && (await detector.stop()) === signal;
    if (!hasReachedCommand) child.kill(signal);
  }

  /** The guarded function. It ends only when the command has. */
  async run(input: CommandLine, context: RunContext): Promise<{ exitCode: 0 }> {
    this.#isUnderWay = true;
    const { exitCode, signal } = await this.#execute(input, context).finally(
      () => (this.#isUnderWay = false),
    );
    if (exitCode === 0) return { exitCode };
    // Aborting only now keeps the call `running` while the command lives, and lets one that finishes succeed.
    if (this.#signalsSeen.size > 0) this.#controller.abort();
    throw new CommandFailed(
      exitCode,
      signal ? `The command was killed by ${signal}.` : `The command exited with ${exitCode}.`,
    );
  }

  async #execute({ command, cwd }: CommandLine, context: RunContext): Promise<CommandExit> {
    const child = await startBehindGate(command, {
      cwd,
      env: { ...this.#options.env, ...context.env },
      stdio: [0, this.#options.stdout, 2],
    });
    const detector = detectGroupSignal();
    this.#running = { child, detector };
    try {
      // A signal ends the gate, and so the wait for a store that is locked.
      await Promise.race([context.adopt(child.pid), child.exited]);
      if (this.#signalsSeen.size > 0)
        throw new CommandFailed(EXIT.cancelled, 'A signal came before the command began. Nothing ran.');
      child.open();
      return await child.exited;
    } finally {
      child.abandon();
      await Promise.all([child.exited, detector.stop()]);
    }
  }
}

/** A call whose command reaches this invocation's store, and that gets this process's stop signals. */
export function shellCallFor({ location, json }: Invocation): ShellCall {
  const call = new ShellCall({ env: { ...process.env, ...environmentFor(location) }, stdout: json ? 2 : 1 });
  onStopSignal((signal) => void call.interrupt(signal));
  return call;
}
