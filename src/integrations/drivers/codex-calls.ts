// Reads the calls of Codex's server into the form that they have at the desk, so that one rule or grant covers both.
import { commandWords } from '../../internal.js';
import { questionsIn, textIn, type AgentCall, type Fields } from '../coding-agents/events.js';
import { fieldsIn, listIn } from './fields.js';
import type { Request } from './permissions.js';

/** The model may name any program as its shell, and a rule must then see that. */
const SYSTEM_SHELL = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/bin\/(?:ba|z|da)?sh$/;

/** Codex asks about a command or a patch in order to leave its sandbox. */
const LEAVES_SANDBOX = { sandbox_permissions: 'require_escalated' };

function lineIn(command: unknown): string | undefined {
  const [shell = '', flag = '', line, ...rest] = commandWords(textIn(command) ?? '') ?? [];
  return SYSTEM_SHELL.test(shell) && /^-l?c$/.test(flag) && rest.length === 0 ? line : textIn(command);
}

/** As the model wrote it. Codex gives the hunks of a file that is changed, and the bare text of one added or deleted. */
function patchLinesOf({ path, kind, diff }: Fields): string[] {
  const { type, move_path: movedTo } = fieldsIn(kind);
  const named = (label: string, name: unknown) => `*** ${label}: ${textIn(name)?.replaceAll('\n', '\\n')}`;
  const lines = textIn(diff)?.replace(/\n$/, '').split('\n') ?? [];
  if (type === 'add') return [named('Add File', path), ...lines.map((line) => `+${line}`)];
  if (type === 'delete') return [named('Delete File', path), ...lines.map((line) => `-${line}`)];
  return [named('Update File', path), ...(movedTo ? [named('Move to', movedTo)] : []), ...lines];
}

export function callOfItem({
  type,
  command,
  changes,
  server,
  tool,
  query,
  ...item
}: Fields): AgentCall | undefined {
  switch (type) {
    case 'commandExecution':
      return { tool: 'Bash', input: { command: lineIn(command) } };
    case 'fileChange': {
      const files = listIn(changes).flatMap(({ path, kind }) => [path, fieldsIn(kind).move_path]);
      const patch = ['*** Begin Patch', ...listIn(changes).flatMap(patchLinesOf), '*** End Patch'].join('\n');
      return { tool: 'apply_patch', input: { patch, file_path: files.filter(textIn) } };
    }
    case 'mcpToolCall':
      return { tool: `mcp__${textIn(server)}__${textIn(tool)}`, input: fieldsIn(item.arguments) };
    case 'webSearch':
      return { tool: 'web_search', input: { query } };
    default:
      return undefined;
  }
}

/** Gives nothing for a request that no human could answer from here, such as an MCP server's own form. */
export function requestOf(
  method: string,
  params: Fields,
  item: Fields | undefined,
  cwd: string,
): Request | undefined {
  const permission = (tool: string, fields: Fields, needsHuman: boolean): Request => {
    const input = Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? null) !== null));
    return { type: 'permission', call: { tool, input }, needsHuman, takesEdit: false };
  };
  switch (method) {
    case 'item/commandExecution/requestApproval': {
      const {
        command,
        reason,
        kind = 'command',
        networkApprovalContext: network,
        additionalPermissions,
      } = params;
      const input = {
        command: lineIn(command),
        description: reason,
        workdir: params.cwd === cwd ? undefined : params.cwd,
        kind: kind === 'command' ? undefined : kind,
        network,
        additional_permissions: additionalPermissions,
      };
      return permission('Bash', { ...input, ...LEAVES_SANDBOX }, !command || !!input.kind || !!network);
    }
    case 'item/fileChange/requestApproval': {
      const input = { ...(item && callOfItem(item)?.input), grantRoot: params.grantRoot, ...LEAVES_SANDBOX };
      return permission('apply_patch', input, !item || !!params.grantRoot);
    }
    case 'item/permissions/requestApproval':
      return permission('request_permissions', { permissions: params.permissions }, true);
    case 'item/tool/requestUserInput':
      return questionsIn({ tool: 'request_user_input', input: params });
    case 'mcpServer/elicitation/request': {
      const { codex_approval_kind: kind, tool_name: tool, tool_params: input } = fieldsIn(params._meta);
      const name = `mcp__${textIn(params.serverName)}__${textIn(tool)}`.replaceAll(/\W/g, '_');
      return kind === 'mcp_tool_call'
        ? {
            type: 'permission',
            call: { tool: name, input: fieldsIn(input) },
            needsHuman: false,
            takesEdit: false,
          }
        : undefined;
    }
    default:
      return undefined;
  }
}
