import * as imported from '@openai/agents';
import type { FunctionTool, RunContext, Tool } from '@openai/agents';
import type * as internals from '@openai/agents-core/utils/internal';
import * as z from 'zod';

type Sdk = typeof imported;
type Parse = (input: unknown) => unknown;

/**
 * The SDK has a second build for CommonJS, and each build keeps to itself what it knows about its tools. This is
 * the program's `require` if that has loaded the SDK. It is asked of the process so that bundlers leave it alone.
 */
function programRequire(): NodeJS.Require | undefined {
  try {
    const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
    return require.cache[require.resolve('@openai/agents')] && require;
  } catch {
    return undefined;
  }
}

/** The copy of the SDK that made the program's tools. */
export class ProgramSdk {
  readonly #require = programRequire();
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- `require` gives `any`
  readonly exports: Sdk = this.#require?.('@openai/agents') ?? imported;
  #prepareInput: Promise<typeof internals.prepareFunctionToolInput | undefined> | undefined;

  /** With its namespace, if it has one. */
  nameOf(tool: Tool<never>): string {
    return this.exports.getToolSearchRuntimeToolKey(tool) ?? tool.name;
  }

  /** A tool of the SDK's own making that does nothing. */
  blankTool() {
    return this.exports.tool({ name: 'blank', description: '', parameters: z.object({}), execute: () => '' });
  }

  /**
   * What the tool will make of an input. One that it will refuse, or that it does not parse, stays as it is.
   * Gives nothing if the SDK's parsers are out of reach.
   */
  async parserOf(tool: FunctionTool, context: RunContext): Promise<Parse | undefined> {
    const prepare = await (this.#prepareInput ??= this.#loadPrepareInput().catch(() => undefined));
    if (!prepare || !(context instanceof this.exports.RunContext)) return undefined;
    // Beside a `needsApproval` that is a function, the SDK would refuse a parsed `Date`.
    const parser = { invoke: tool.invoke, needsApproval: this.blankTool().needsApproval };
    return (input) => {
      const result = prepare(parser, JSON.stringify(input))?.result;
      const parsed: unknown = result?.success ? result.value : input;
      return parsed;
    };
  }

  /** A tool hides its schema, and only this entry of the SDK's core parses for it without running it. */
  async #loadPrepareInput() {
    // oxlint-disable-next-line typescript/no-unsafe-assignment -- `require` gives `any`
    const { prepareFunctionToolInput }: typeof internals =
      this.#require?.('@openai/agents-core/utils/internal') ??
      (await import('@openai/agents-core/utils/internal'));
    // A second install of the core knows no tool of the first.
    return prepareFunctionToolInput(this.blankTool(), '{}') && prepareFunctionToolInput;
  }
}
