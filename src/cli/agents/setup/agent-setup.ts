import { join } from 'node:path';
import { shLine, type AgentName, type Connection } from '../../../internal.js';
import { marksFolder } from '../marks.js';

/** One of an agent's files. Both edits are pure, keep all else, and throw a `SyntaxError` for a file they cannot read. */
interface SettingsFile {
  path: string;
  mostKib?: number;
  isOurs?: true;
  add(text: string, commands: Commands): string;
  remove(text: string): string;
}

export interface AgentSetup {
  title: string;
  files(): SettingsFile[];
  /** What the user is told on connecting, above all what this agent cannot do. */
  notes(): string[];
  /** Why the agent would skip hooks that are in its settings. */
  obstacles(): Promise<{ message: string; mend: string }[]>;
}

/** What an agent runs. Each has every path in full, since agents reset `PATH` and strip variables. */
export interface Commands {
  agent: AgentName;
  scripts: string;
  hook: string[];
  mcp: string[];
  /** With `exec`, the hook's parent is the agent, and its signals reach the hook. */
  line: string;
  /** The same, for an event that matters only while something has left a mark. */
  lineIfMarked(line: string): string;
}

export function commandsFor(agent: AgentName, home: string, { node, scripts, store }: Connection): Commands {
  const hook = [node, join(scripts, 'agent-hook.cjs'), agent, home, store];
  return {
    agent,
    scripts,
    hook,
    mcp: [node, join(scripts, 'bin.js'), 'mcp', '--home', home, '--store', store],
    line: `exec ${shLine(hook)}`,
    lineIfMarked: (line) => `[ -d ${shLine([marksFolder(home)])}/$PPID ] || exec cat >/dev/null; ${line}`,
  };
}

/** A file that is all ours, as its first line says in a comment. */
export function ownFile(path: string, comment: string, textOf: (commands: Commands) => string): SettingsFile {
  const heading = `${comment} Written by "handraise connect", and removed by "handraise disconnect".`;
  return {
    path,
    isOurs: true,
    add(text, commands) {
      if (text !== '' && !text.startsWith(heading))
        throw new SyntaxError('it is a file of your own. Give it another name');
      return `${heading}\n${textOf(commands)}`;
    },
    remove: (text) => (text.startsWith(heading) ? '' : text),
  };
}
