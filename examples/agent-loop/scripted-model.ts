import type { Model, Reply, ToolResult } from './model.js';
import type { ShellInput } from './shell-tool.js';

/** Stands in for a language model. Like one, it knows only what the messages tell it. */
export const scriptedModel: Model = async (messages) => {
  const [status, commit, clean] = messages.flatMap((message) =>
    message.role === 'tool' ? message.results : [],
  );

  if (!status) return reply("I'll see what has changed.", ['git', 'status', '--short']);
  if (status.status !== 'succeeded') return reply(`${setback(status)} I won't go on without a look.`);

  if (!commit) return reply("The README has a fix. I'll commit it.", ['git', 'commit', '-am', 'Fix a typo']);
  if (!clean) {
    const soFar =
      commit.status === 'succeeded'
        ? 'The fix is committed.'
        : `${setback(commit)} The fix stays uncommitted.`;
    return reply(`${soFar} Your notes.txt looks like clutter, so I'll delete it.`, [
      'git',
      'clean',
      '--force',
    ]);
  }

  const ending =
    clean.status === 'succeeded'
      ? 'I have deleted notes.txt.'
      : `${setback(clean)} I'll leave notes.txt alone.`;
  return reply(`${ending} That's all from me.`);
};

function setback({ status, text }: ToolResult): string {
  if (status === 'denied') return `That was denied ("${text}").`;
  if (status === 'expired') return 'Nobody answered, and silence is not a yes.';
  return `That did not work (${status}: "${text}").`;
}

function reply(text: string, command?: ShellInput['command']): Reply {
  return { role: 'assistant', text, calls: command ? [{ id: 'call_1', input: { command } }] : [] };
}
