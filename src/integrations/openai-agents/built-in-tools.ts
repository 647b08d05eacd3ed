import { isDeepStrictEqual } from 'node:util';
import type {
  ApplyPatchOperation,
  ApplyPatchResult,
  ApplyPatchTool,
  Editor,
  RunContext,
  RunToolApprovalItem,
  Shell,
  ShellResult,
  ShellTool,
} from '@openai/agents';
import * as z from 'zod';
import { HandraiseError } from '../../index.js';
import { jsonFormOf } from '../tools/json-form.js';
import { shellMessage, withShellNote } from '../tools/shell-output.js';
import { copyWith, trueIfItThrows, UnfitEdit, type CallReport } from '../tools/tool-gate.js';
import type { Call, RunGate } from './run-gate.js';

type EditorContext = Parameters<Editor['createFile']>[1];

/** What `shellTool` and `applyPatchTool` have in common. */
interface BuiltInTool<Input> {
  name: string;
  needsApproval(context: RunContext, input: Input, callId?: string): Promise<boolean>;
  onApproval?: ShellTool['onApproval'];
}

const count = z.int().min(0).optional();
const shellAction = z.object({ commands: z.array(z.string()), timeoutMs: count, maxOutputLength: count });
const path = z.string();
const patchOperation = z.discriminatedUnion('type', [
  z.object({ type: z.literal('create_file'), path, diff: z.string() }),
  z.object({ type: z.literal('update_file'), path, diff: z.string(), moveTo: path.min(1).optional() }),
  z.object({ type: z.literal('delete_file'), path }),
]);

/** By the tool's `shell` or `editor`, which survives a spread of the tool, and is gone if the guard is. */
const guards = new WeakMap<object, Pick<BuiltInGuard<object>, 'suspendingPrompt'>>();

export function builtInGuardOf(tool: ShellTool | ApplyPatchTool) {
  const runner = tool.type === 'shell' ? tool.shell : tool.editor;
  return runner && guards.get(runner);
}

/** The shell's action or the patch's operation. */
export function inputOf({ rawItem }: RunToolApprovalItem): object | undefined {
  if (rawItem.type === 'shell_call') return rawItem.action;
  return rawItem.type === 'apply_patch_call' ? rawItem.operation : undefined;
}

export function guardShell(tool: ShellTool, own: Shell, gate: RunGate): ShellTool {
  const guard = new BuiltInGuard(tool, shellAction, gate);
  const shell: Shell = {
    async run(action): Promise<ShellResult> {
      const report = await guard.run(action, (approved) => own.run(approved));
      if (!report.hasValue)
        return { output: shellMessage(report.message, report.status === 'succeeded' ? 0 : 1) };
      const { value, message } = report;
      return message === undefined ? value : { ...value, output: withShellNote(message, value.output) };
    },
  };
  guards.set(shell, guard);
  return copyWith(tool, { ...guard.approvalFields(), shell });
}

export function guardApplyPatch(tool: ApplyPatchTool, gate: RunGate): ApplyPatchTool {
  const guard = new BuiltInGuard(tool, patchOperation, gate);
  async function apply(operation: ApplyPatchOperation, context?: EditorContext): Promise<ApplyPatchResult> {
    const report = await guard.run(operation, async (approved) => {
      if (approved.type === 'create_file') return tool.editor.createFile(approved, context);
      if (approved.type === 'update_file') return tool.editor.updateFile(approved, context);
      return tool.editor.deleteFile(approved, context);
    });
    if (!report.hasValue)
      return { status: report.status === 'succeeded' ? 'completed' : 'failed', output: report.message };
    const result = report.value ?? {};
    return { ...result, output: [report.message, result.output].filter(Boolean).join('\n') };
  }
  const editor: Editor = { createFile: apply, updateFile: apply, deleteFile: apply };
  guards.set(editor, guard);
  return copyWith(tool, { ...guard.approvalFields(), editor });
}

class BuiltInGuard<Input extends object> {
  readonly #tool: BuiltInTool<Input>;
  readonly #schema: z.ZodType<Input>;
  readonly #gate: RunGate;
  /** The SDK runs these tools with their input alone. It names the call just before, to `needsApproval`. */
  readonly #calls = new WeakMap<object, Call>();

  constructor(tool: BuiltInTool<Input>, schema: z.ZodType<Input>, gate: RunGate) {
    this.#tool = tool;
    this.#schema = schema;
    this.#gate = gate;
  }

  suspendingPrompt(
    context: RunContext,
    input: Input,
    callId: string | undefined,
  ): Promise<string | undefined> {
    return this.#gate.suspendingPrompt(this.#callOf(context, input, callId));
  }

  /** The tool's own `onApproval` is asked when it would have been. Its no stands, and its yes leads to the guard. */
  approvalFields() {
    const { onApproval: own } = this.#tool;
    const asksOwn = async ({ needsApproval }: Call) => own && needsApproval && trueIfItThrows(needsApproval);
    const needsApproval = async (context: RunContext, input: Input, callId?: string) => {
      const call = this.#callOf(context, input, callId);
      this.#calls.set(input, call);
      return (await asksOwn(call)) || this.#gate.suspendsAt(call);
    };
    const onApproval = async (context: RunContext, item: RunToolApprovalItem) => {
      const call = this.#calls.get(inputOf(item) ?? {});
      const decision = call && (await asksOwn(call)) ? await own?.(context, item) : undefined;
      if (decision?.approve === false) return decision;
      // With no decision, the SDK suspends.
      return !call || (await this.#gate.suspendsAt(call)) ? {} : { approve: true };
    };
    return { needsApproval, onApproval: own && onApproval };
  }

  async run<Value>(input: Input, fn: (approved: Input) => Promise<Value>): Promise<CallReport<Value>> {
    const call = this.#calls.get(input);
    if (!call) return this.#gate.refuse(undefined, approvedAroundGuard(this.#tool.name));
    return this.#gate.run(call, [], (approved) => {
      if (isDeepStrictEqual(approved, call.input)) return fn(input);
      const { success, data, error } = this.#schema.safeParse(approved);
      if (!success) throw new UnfitEdit(error.message);
      return fn(data);
    });
  }

  #callOf(context: RunContext, input: Input, callId: string | undefined): Call {
    return {
      tool: this.#tool.name,
      callId,
      key: this.#gate.keyOf(context, callId),
      input: jsonFormOf(input),
      steps: 'providerTool',
      schema: z.toJSONSchema(this.#schema),
      context,
      needsApproval: () => this.#tool.needsApproval(context, input, callId),
    };
  }
}

const approvedAroundGuard = (name: string) =>
  new HandraiseError(
    'invalid_argument',
    `The SDK did not say which call of "${name}" this is. Resume with prepareResume, and do not approve a guarded call in the run's state.`,
  );
