import { closeSync, openSync, readSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { bestEffort } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import { commonHappening, hookOutput } from './claude.js';
import {
  callIn,
  filesInPatch,
  located,
  textIn,
  type AgentCall,
  type Fields,
  type Happening,
  type Reply,
  type Translator,
} from './events.js';

export const codexFolder = (): string => process.env.CODEX_HOME || join(homedir(), '.codex');

/** Where the server listens that runs the conversations of Codex's terminals. */
export const codexSocket = (): string => join(codexFolder(), 'app-server-control', 'app-server-control.sock');

export const codex: Translator = {
  read: (event) => located(event, happeningIn(event)),
  write(reply, event) {
    // Before a call, Codex takes only a denial.
    if (event.type === 'call' && reply.type === 'allow') return undefined;
    return hookOutput(reply.type === 'ask' ? { ...reply, type: 'deny' } : reply, event);
  },
};

function happeningIn(event: Fields): Happening | undefined {
  const call = withPatchRead(callIn(event.tool_name, event.tool_input));
  if (event.hook_event_name !== 'PermissionRequest') return commonHappening(event, call);
  if (!call) return undefined;
  // Codex asks about a command or a patch in order to leave its sandbox, and does not pass on the field that says so.
  const flag = call.tool.startsWith('mcp__') ? {} : { sandbox_permissions: 'require_escalated' };
  return {
    type: 'permission',
    call: { ...call, input: { ...call.input, ...flag } },
    needsHuman: false,
    takesEdit: false,
    hidesDialog: !isHeadless(textIn(event.transcript_path)),
  };
}

/** How a reply is put to Codex's server, for its request of that method. */
export function serverResultOf(
  reply: Reply,
  method: string | undefined,
  { questions, permissions }: Fields,
): Fields {
  const decision = reply.type === 'allow' ? 'accept' : 'decline';
  if (method === 'mcpServer/elicitation/request') return { action: decision, content: null };
  if (method === 'item/permissions/requestApproval')
    return { permissions: reply.type === 'allow' ? permissions : {}, scope: 'turn' };
  if (!Array.isArray(questions)) return { decision };
  const answers = reply.type === 'answers' ? reply.answers : [];
  const ids = questions.filter(isRecord).map(({ id }) => String(id));
  return { answers: Object.fromEntries(answers.map((given, index) => [ids[index], { answers: given }])) };
}

/** `codex exec` has no dialog at all. Only the start of the transcript says that it is that. */
function isHeadless(transcript: string | undefined): boolean {
  if (transcript === undefined) return true;
  const start = Buffer.alloc(4096);
  bestEffort(() => {
    const file = openSync(transcript, 'r');
    readSync(file, start);
    closeSync(file);
  });
  return start.includes('"originator":"codex_exec"');
}

/** Codex sends a patch as `command`, where the rules would read it as a shell line. */
function withPatchRead(call: AgentCall | undefined): AgentCall | undefined {
  const { command, ...rest } = call?.input ?? {};
  const patch = call?.tool === 'apply_patch' ? textIn(command) : undefined;
  return patch ? { tool: 'apply_patch', input: { ...rest, patch, file_path: filesInPatch(patch) } } : call;
}
