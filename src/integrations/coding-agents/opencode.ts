// Reads what `opencode-plugin.ts` passes on from inside opencode.
import { isRecord } from '../../text/describe.js';
import {
  callIn,
  filesInPatch,
  hasPattern,
  located,
  questionsIn,
  textIn,
  type AgentCall,
  type AgentRequest,
  type Fields,
  type Happening,
  type Translator,
} from './events.js';

export const opencode: Translator = {
  read: (event) => located(event, happeningIn(event)),
  write(reply, { type }) {
    if (type === 'call' && reply.type === 'allow') return undefined;
    return reply.type === 'ask' ? { ...reply, type: 'deny' } : reply;
  },
};

function happeningIn(event: Fields): Happening | undefined {
  const call = withFilesOfPatch(callIn(event.tool, event.args));
  const request = isRecord(event.request) ? event.request : {};
  switch (event.type) {
    case 'chat.message':
      return { type: 'turnStarted' };
    case 'tool.execute.before':
      return call && { type: 'call', call };
    case 'permission.asked':
      return permissionIn(request, call, event.permissions);
    case 'question.asked':
      return questionsIn({ tool: 'question', input: { questions: request.questions } });
    case 'session.idle':
      return { type: 'turnEnded', lastWords: textIn(event.lastWords), canGoOn: event.wasCutShort !== true };
    case 'session.deleted':
      return { type: 'ended' };
    default:
      return undefined;
  }
}

/** `settings` are opencode's own permissions. */
export function permissionIn(
  request: Fields,
  call: AgentCall | undefined,
  settings: unknown,
): AgentRequest | undefined {
  const { permission, patterns, metadata } = request;
  // Without the call, all that is known is what opencode's dialog says.
  const shown = call ?? callIn(permission, { patterns, ...(isRecord(metadata) && metadata) });
  const needsHuman = !call || isSingledOut(request, settings);
  return shown && { type: 'permission', call: shown, needsHuman, takesEdit: false };
}

export function withFilesOfPatch(call: AgentCall | undefined): AgentCall | undefined {
  const patch = textIn(call?.input.patchText);
  return call && patch ? { ...call, input: { ...call.input, file_path: filesInPatch(patch) } } : call;
}

/**
 * opencode asks only where its settings say `ask`. For a whole tool that is a mode, which our rules may answer.
 * A pattern such as `git push *` singles a call out for a human, as opencode itself does with loops and `.env`.
 */
function isSingledOut({ permission, patterns, metadata }: Fields, settings: unknown): boolean {
  if (permission === 'doom_loop') return true;
  // Which paths a command reaches is opencode's finding, and a rule cannot name that.
  if (permission === 'external_directory') return !isRecord(metadata) || metadata.filepath === undefined;
  const asked = [settings]
    .flat()
    .map((one) => (isRecord(one) ? one[String(permission)] : undefined))
    .filter(isRecord)
    .flatMap((rules) => Object.keys(rules).filter((pattern) => pattern !== '*' && rules[pattern] === 'ask'));
  return [...asked, ...(permission === 'read' ? ['*.env*'] : [])].some((pattern) =>
    [patterns].flat().some((text) => hasPattern(String(text), pattern.replaceAll('?', '*'))),
  );
}
