import type { ChatItem, ItemAddress } from '../../internal.js';

/** What a button names: one item, what it asked when the button was made, and one answer. */
export interface ButtonData extends ItemAddress {
  version: string;
  answer: string;
  takesText: boolean;
}

const FORM = /^([pt]):(\w+):([\w-]+):(\w+)(\+?)$/;

export function toButtonData({ item, version }: ChatItem, answer: string, takesText: boolean): string {
  return `${item.kind === 'task' ? 't' : 'p'}:${item.id}:${version}:${answer}${takesText ? '+' : ''}`;
}

export function parseButtonData(data: string): ButtonData | undefined {
  const [, kind, id, version, answer, plus] = FORM.exec(data) ?? [];
  if (!id || !version || !answer) return undefined;
  return { kind: kind === 't' ? 'task' : 'prompt', id, version, answer, takesText: plus === '+' };
}
