import type { Stats } from '../index.js';

// By hand, since prom-client loads OpenTelemetry, and there is nothing here to collect: each number is read from the store.

export const PROMETHEUS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

type Sample = [value: number, labels?: Record<string, string>];

export function toPrometheus({ lastSeq, states, waiting, overdue, consumers }: Stats): string {
  const actors = Object.entries(states).flatMap(([kind, counts]) =>
    Object.entries(counts).map(([state, count]): Sample => [count, { kind, state }]),
  );
  return [
    family('journal_entries_total', 'Changes that the store has recorded.', [[lastSeq]], 'counter'),
    family('actors', 'Actors in each state.', actors),
    family(
      'waiting',
      'What waits for a human or a process.',
      each(waiting, 'what', ({ count }) => count),
    ),
    family(
      'oldest_wait_seconds',
      'How long the oldest has waited.',
      each(waiting, 'what', ({ oldestMs }) => oldestMs / 1000),
    ),
    family('overdue_leases', 'Work whose holder has not renewed its lease.', [[overdue.leases]]),
    family('overdue_timer_seconds', 'How late the latest timer or message is.', [[overdue.timersMs / 1000]]),
    family(
      'consumer_lag_seconds',
      'The age of the oldest event yet to be handled.',
      each(consumers, 'consumer', ({ lagMs }) => lagMs / 1000),
    ),
    family(
      'consumer_waiting_sessions',
      'Sessions with events to handle.',
      each(consumers, 'consumer', (one) => one.waitingSessions),
    ),
    family(
      'consumer_failing_sessions',
      'Sessions whose handler threw.',
      each(consumers, 'consumer', (one) => one.failingSessions),
    ),
  ].join('');
}

const each = <T>(byName: Record<string, T>, label: string, valueOf: (one: T) => number): Sample[] =>
  Object.entries(byName).map(([name, one]) => [valueOf(one), { [label]: name }]);

function family(name: string, help: string, samples: Sample[], type = 'gauge'): string {
  const lines = samples.map(
    ([value, labels]) => `handraise_${name}${labels ? labelSet(labels) : ''} ${value}\n`,
  );
  return `# HELP handraise_${name} ${help}\n# TYPE handraise_${name} ${type}\n${lines.join('')}`;
}

function labelSet(labels: Record<string, string>): string {
  const escape = (text: string) => text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escape(value)}"`);
  return `{${pairs.join()}}`;
}
