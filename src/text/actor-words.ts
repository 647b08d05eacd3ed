/** What an activity's state means, where its name does not say. */
export const ACTIVITY_WORDS: Record<string, string | undefined> = {
  due: 'waits for a process that has the machine',
  left: 'its state was left, and its call has not ended',
  unheard: 'its state was left before its outcome came',
};

export const logicName = (src: string): string => (src.startsWith('xstate.invoke.') ? '(inline)' : src);

/** A child's logic, and the id that its machine knows it by. */
export function childName({ src, name }: { src: string; name: string }): string {
  // XState makes up an id, such as `0.refund.paying`, for an invocation that has none.
  return name === src || /^\d+\./.test(name) ? logicName(src) : `${logicName(src)} as ${name}`;
}

export const timesThrown = (failures: number): string => (failures === 1 ? 'once' : `${failures} times`);
