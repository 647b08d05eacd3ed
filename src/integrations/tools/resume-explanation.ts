/** Whether `prepareResume` gives something, and why not. `reason` says it in words, with what to do. */
export type ResumeExplanation = { reason: string } & (
  | { status: 'ready' | 'nothingSuspended' }
  /** These prompts have yet to be answered. */
  | { status: 'pending'; promptIds: string[] }
  /** These calls are suspended, and a later message stands in the way of their resume. */
  | { status: 'overtaken'; callIds: string[] }
  /** The run is suspended only for these tools, which `guardTools` has not wrapped. */
  | { status: 'notGuarded'; tools: string[] }
);

/** @internal */
export interface SuspendedCall {
  tool: string;
  /** Absent if the tool has no guard. It gives the prompt's id while that is unanswered. */
  pendingPrompt?: () => Promise<string | undefined>;
}

/** @internal */
export async function explainSuspended(calls: readonly SuspendedCall[]): Promise<ResumeExplanation> {
  if (calls.length === 0) {
    const reason = 'No call is suspended: the run has ended, or this was saved before it suspended.';
    return { status: 'nothingSuspended', reason };
  }
  const guarded = calls.flatMap(({ pendingPrompt }) => pendingPrompt ?? []);
  if (guarded.length === 0) {
    const tools = [...new Set(calls.map(({ tool }) => tool))];
    const reason = `The run is suspended for ${tools.join(', ')}, with no guard. Resume with the tools that guardTools gave, or answer the approval yourself.`;
    return { status: 'notGuarded', tools, reason };
  }
  const ids = await Promise.all(guarded.map((pendingPrompt) => pendingPrompt()));
  const promptIds = [...new Set(ids)].filter((id) => id !== undefined);
  return promptIds.length > 0
    ? { status: 'pending', promptIds, reason: `Nobody has answered ${promptIds.join(', ')} yet.` }
    : { status: 'ready', reason: 'Every prompt of the turn is decided.' };
}
