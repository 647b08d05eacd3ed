import * as z from 'zod';
import { Handraise, toError } from '../../internal.js';
import type { Agent } from './agent.js';
import { tool, type Tool } from './tool.js';

const MESSAGES = {
  acquired: 'You have the floor. Call release_conch as soon as you have finished.',
  pending:
    'It is not your turn yet, so stay silent. Your place is kept: call take_conch again now, with this ticket. A turn that you do not come back for passes on.',
  stale:
    'You have no place with that ticket: your turn may have come and passed. Call take_conch with no ticket.',
  cancelled: 'You have left the line, and do not have the floor.',
};

const THROUGH_VOICEMODE =
  'To speak through voicemode in this turn, call converse with skip_conch=true: its lock is held for you, and it would otherwise refuse you. Speak a question before you ask it with on_conch.';

function messageFor(status: keyof typeof MESSAGES, { hr, conch }: Agent): string {
  const isTied = Handraise.settingsOf(hr).config.conch.voicemode === conch.name;
  return status === 'acquired' && isTied ? `${MESSAGES.acquired} ${THROUGH_VOICEMODE}` : MESSAGES[status];
}

export const conchTools = (agent: Agent): Tool[] => [
  tool('take_conch', {
    effect: 'idempotent',
    description:
      'Wait for your turn to speak. Several agents share one human, and only the one that has the conch may speak aloud or otherwise take their attention. Speak only if the status is "acquired", and then call release_conch. If it is "pending", call this again with the ticket: your place in line is kept.',
    input: { ticket: z.string().optional().describe('From an earlier "pending" reply.') },
    async run({ ticket }, signal) {
      const taking = await agent.turns.take(agent.session, ticket, signal);
      return { ...taking, message: messageFor(taking.status, agent) };
    },
  }),

  tool('release_conch', {
    effect: 'idempotent',
    description:
      'End your turn to speak, so that the next agent can. If you are still waiting for it, leave the line.',
    input: {},
    async run() {
      const { hadAny, lost } = await agent.turns.leave();
      if (hadAny) return { status: 'released' };
      return {
        status: 'stale',
        message: `You did not have the conch. ${lost ? toError(lost).message : ''}`.trim(),
      };
    },
  }),
];
