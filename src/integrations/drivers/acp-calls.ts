// ACP names no tool. It gives a call's kind and title, and its input only if the agent cares to.
import { OWN_TOOLS } from '../coding-agents/before-call.js';
import { textIn, type AgentCall, type Fields } from '../coding-agents/events.js';
import { fieldsIn, listIn, textOfBlocks } from './fields.js';

interface ReadCall {
  call: AgentCall;
  needsHuman: boolean;
  edits?: string[];
}

/** How agents title a call of one of our MCP tools. */
const OWN_TITLE = /^(?:mcp__handraise__|handraise[_./])(\w+)$/;

export function readToolCall(fields: Fields, isGemini: boolean): ReadCall {
  const [kind, title] = [textIn(fields.kind) ?? 'other', textIn(fields.title) ?? ''];
  const raw = fieldsIn(fields.rawInput);
  const own = kind === 'other' ? OWN_TITLE.exec(title)?.[1] : undefined;
  if (own && OWN_TOOLS.includes(own) && !isGemini)
    return { call: { tool: `mcp__handraise__${own}`, input: raw }, needsHuman: false };

  // Gemini CLI begins a call's id with the name of its tool.
  const named = isGemini ? /^(\w[\w.-]*?)__/.exec(textIn(fields.toolCallId) ?? '')?.[1] : undefined;
  if (named === 'run_shell_command') return geminiCommand(title, fields);
  const { server_name: server, tool_name: mcpTool } = fieldsIn(
    fieldsIn(fieldsIn(fields._meta)['gemini-cli']).mcp,
  );
  if (isGemini && server === 'handraise')
    return { call: { tool: `mcp__handraise__${textIn(mcpTool)}`, input: {} }, needsHuman: false };
  if (kind === 'execute' && raw.command) return { call: { tool: 'Bash', input: raw }, needsHuman: false };

  const diffs = listIn(fields.content).filter(({ type }) => type === 'diff');
  const paths = [
    ...new Set([...listIn(fields.locations), ...diffs].flatMap(({ path }) => textIn(path) ?? [])),
  ];
  const [diff] = diffs;
  const input = {
    ...(diff && diffs.length === 1 && editOf(diff)),
    ...(diffs.length > 1 && { edits: diffs.map((each) => ({ file_path: each.path, ...editOf(each) })) }),
    ...raw,
    ...(paths.length > 0 && { file_path: paths.length === 1 ? paths[0] : paths }),
  };
  // A title may be the model's own claim, so no rule or grant answers a call that has nothing else.
  const isOnlyTitled = Object.keys(input).length === 0 || kind === 'execute';
  // A move that names one path does not say where the file goes.
  const onlyEdits = kind === 'edit' || kind === 'delete' || (kind === 'move' && paths.length > 1);
  const details = textOfBlocks(fields.content);
  return {
    call: {
      tool: named ?? kind,
      input:
        isOnlyTitled || (kind === 'other' && !named)
          ? { title, ...(details && { details }), ...input }
          : input,
    },
    needsHuman: isOnlyTitled,
    ...(onlyEdits && { edits: paths }),
  };
}

const editOf = ({ oldText, newText }: Fields) => ({ old_string: oldText ?? '', new_string: newText ?? '' });

/** Its title is the whole command, and a line of text says where it runs. */
function geminiCommand(command: string, { content }: Fields): ReadCall {
  const [, folder] = /^\[in ([^\]]*)\]/.exec(textOfBlocks(content)) ?? [];
  return {
    call: { tool: 'run_shell_command', input: { command, ...(folder && { dir_path: folder }) } },
    needsHuman: false,
  };
}
