import type { Dialog } from '../../integrations/coding-agents/ask-human.js';
import { onClaudeDialogClosed } from '../../integrations/coding-agents/claude.js';
import { isRequest, type AgentEvent, type Reply } from '../../integrations/coding-agents/events.js';
import { tellModelOfEdit } from '../../integrations/tell-model.js';
import { isAway, type AgentName, type Location } from '../../internal.js';
import { onStopSignal } from '../exit.js';
import type { Marks } from './marks.js';
import { isInboxOpen } from './presence.js';

export interface HookRun {
  agent: AgentName;
  location: Location;
  /** The agent's process. */
  pid: number;
  /** The id of the mark that the event has left, or has taken. */
  wait?: string | undefined;
  send: (reply: Reply) => Promise<void>;
}

/**
 * Some dialogs show only once the hook has ended. Such a request stays with the inbox while the human is away, or
 * for a minute if an inbox is open. Otherwise it is left to the terminal, so that the agent never seems to hang.
 */
export interface HookDialog extends Dialog {
  onAsked?(): void;
  isLeftToTerminal?(): boolean;
}

const POLL_MS = 250;
const LONGEST_HIDING_MS = 60_000;

/** The agent reads the hook's stdout, and stops it, or dies, when it no longer waits. */
export function hookDialog(
  { agent, location, pid, send }: HookRun,
  event: AgentEvent,
  marks: Marks,
): HookDialog {
  const closing = new AbortController();
  const close = () => closing.abort();
  const parentPoll = setInterval(() => process.ppid !== pid && close(), POLL_MS);
  const stops = [onStopSignal(close), () => clearInterval(parentPoll)];
  if (agent === 'claude' && isRequest(event) && !event.subagent) stops.push(onClaudeDialogClosed(pid, close));
  let isLeftToTerminal = false;
  function leaveToTerminalInTime(): void {
    const latest = performance.now() + LONGEST_HIDING_MS;
    let isStopped = false;
    const look = async () => {
      const mayHide =
        isAway(location.home) || (performance.now() < latest && (await isInboxOpen(location.home)));
      if (mayHide || isStopped || closing.signal.aborted) return;
      isLeftToTerminal = true;
      close();
    };
    const poll = setInterval(() => void look(), POLL_MS);
    stops.push(() => {
      isStopped = true;
      clearInterval(poll);
    });
    void look();
  }

  return {
    onAsked() {
      if (event.type === 'permission' && event.hidesDialog) leaveToTerminalInTime();
    },
    isLeftToTerminal: () => isLeftToTerminal,
    closed: closing.signal,
    async send(reply) {
      if (process.ppid !== pid || closing.signal.aborted)
        throw new Error('The agent no longer waited for the answer.');
      // An agent may stop the hook as soon as it has the reply, which must not look like a call that was cut short.
      for (const stop of stops) stop();
      onStopSignal(() => {});
      if (reply.type === 'allow' && reply.edit && isRequest(event)) {
        const edited = { ...event, call: { ...event.call, input: reply.edit } };
        await marks.add(edited, tellModelOfEdit(reply.edit, { hasRun: true }));
      }
      await send(reply);
    },
    close: () => stops.forEach((stop) => stop()),
  };
}
