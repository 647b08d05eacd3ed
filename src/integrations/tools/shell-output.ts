/** What one command of OpenAI's shell tool gave. Both the Agents SDK and the AI SDK take a list of these. */
export interface CommandOutput {
  [field: string]: unknown;
  stdout: string;
  stderr: string;
  outcome: { type: 'timeout' } | { type: 'exit'; exitCode: number | null };
}

/** A message in place of the commands' output. */
export const shellMessage = (text: string, exitCode: number): CommandOutput[] => [
  { stdout: '', stderr: text, outcome: { type: 'exit', exitCode } },
];

/** Puts a note before the first command's output. */
export function withShellNote(note: string, [first, ...rest]: CommandOutput[]): CommandOutput[] {
  return first ? [{ ...first, stdout: `${note}\n${first.stdout}` }, ...rest] : shellMessage(note, 0);
}
