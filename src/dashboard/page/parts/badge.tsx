import { Text } from './text.js';

const TONES = {
  amber: ['pending', 'review', 'awaitingHuman', 'rateLimited'],
  blue: ['running', 'active', 'held', 'granted', 'starting'],
  green: ['approved', 'succeeded', 'answered', 'done', 'completed'],
  red: ['blocked', 'unknown', 'failed', 'denied', 'violation', 'lost'],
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
