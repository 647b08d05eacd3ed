import { callIn, located, textIn, type Fields, type Happening, type Translator } from './events.js';

/** A hook can refuse one of Gemini CLI's calls, and cannot answer its dialog. */
export const gemini: Translator = {
  read: (event) => located(event, happeningIn(event), process.env.GEMINI_PROJECT_DIR),
  write(reply) {
    // At the end of a turn, a denial is how it is given its next message.
    const reason = reply.type === 'tell' ? reply.text : 'reason' in reply ? reply.reason : undefined;
    return reason === undefined ? undefined : { decision: 'deny', reason };
  },
};

function happeningIn(event: Fields): Happening | undefined {
  const call = callIn(event.tool_name, event.tool_input);
  switch (event.hook_event_name) {
    case 'SessionStart':
      return { type: 'started' };
    case 'BeforeAgent':
      return { type: 'turnStarted' };
    case 'BeforeTool':
      return call && { type: 'call', call };
    case 'Notification':
      return event.notification_type === 'ToolPermission' ? { type: 'dialog' } : undefined;
    case 'AfterTool':
      return { type: 'callEnded' };
    case 'AfterAgent':
      return { type: 'turnEnded', lastWords: textIn(event.prompt_response), canGoOn: true };
    case 'SessionEnd':
      return { type: 'ended' };
    default:
      return undefined;
  }
}
