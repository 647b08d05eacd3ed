import { basename } from 'node:path';
import { Handraise, isAway, switchAway, type AgentSession } from '../../internal.js';
import { counted } from '../../text/counts.js';
import { timeSince } from '../../text/describe.js';
import { EXIT } from '../exit.js';
import { pasteableLine, type Invocation } from '../invocation.js';
import { table } from '../output/columns.js';
import { note, outputColumns, print, printJson, type Span, type Tone } from '../output/print.js';

const TONES: Record<AgentSession['state'], Tone> = {
  working: 'green',
  waiting: 'yellow',
  idle: 'cyan',
  gone: 'dim',
};

export async function listSessions({ hr, json, location }: Invocation, all = false): Promise<number> {
  const sessions = await Handraise.agentSessionsOf(hr).list({ all });
  const now = Date.now();
  const rows = sessions.map(
    ({ name, state, waitingFor, project, branch, heardAt, lastWords = '' }): Span[] => [
      name,
      { text: waitingFor === 'terminal' ? 'waiting at its terminal' : state, tone: TONES[state] },
      timeSince(heardAt, now),
      basename(project),
      branch ?? '-',
      lastWords.replaceAll(/\s+/g, ' '),
    ],
  );
  if (json) printJson(sessions);
  else if (rows.length === 0) note('No connected agent is running. "handraise connect" sets one up.');
  else
    print(table(['SESSION', 'STATE', 'FOR', 'PROJECT', 'BRANCH', 'LAST WORDS'], rows, outputColumns()).lines);
  if (!json && isAway(location.home)) note(`You are away, until: ${pasteableLine(location, 'away', 'off')}`);
  return EXIT.done;
}

export async function goAway({ hr, json, location }: Invocation, away: boolean): Promise<number> {
  const released = await switchAway(location.home, Handraise.agentSessionsOf(hr), away);
  if (json) printJson({ away, released });
  else if (away)
    print([['You are away. A turn that ends now waits in the inbox, where a reply carries it on.']]);
  else print([[`You are back. Released ${counted(released, 'session')}.`]]);
  return EXIT.done;
}
