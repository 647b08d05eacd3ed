import type { ItemCategory } from '../../view/inbox-item.js';
import { Text } from './text.js';

const TONES = {
  amber: ['pending', 'review', 'awaitingHuman', 'rateLimited', 'paused', 'waiting', 'due'],
  blue: ['running', 'active', 'held', 'granted', 'starting', 'working'],
  green: ['accepted', 'approved', 'succeeded', 'answered', 'done', 'completed'],
  red: [
    'blocked',
    'unknown',
    'failed',
    'denied',
    'violation',
    'lost',
    'stuck',
    'error',
    'damaged',
    'missing',
  ],
};

export const toneOf = (state: string): string =>
  Object.entries(TONES).find(([, states]) => states.includes(state.split('.')[0] ?? ''))?.[0] ?? 'grey';

export function Badge({ state }: { state: string }) {
  return (
    <span class={`badge ${toneOf(state)}`}>
      <Text>{state}</Text>
    </span>
  );
}

export const ITEM_BADGES: Record<ItemCategory, { label: string; tone: string }> = {
  approval: { label: 'Approval', tone: 'amber' },
  question: { label: 'Question', tone: 'blue' },
  notRun: { label: 'Approved and not run', tone: 'red' },
  unknown: { label: 'Unknown outcome', tone: 'red' },
  blocked: { label: 'Blocked task', tone: 'red' },
  review: { label: 'Review', tone: 'green' },
};
