import { createAtom } from '@xstate/store';
import { formatDuration } from '../../../base/format-time.js';
import { live, useValue } from '../live/store.js';

const SOON_MS = 60_000;

const ticks = createAtom(0);
setInterval(() => ticks.set((count) => count + 1), 1000);

function useNow(): number {
  useValue(ticks);
  return Date.now() + live.getSnapshot().context.skewMs;
}

/** Seconds matter only for the first few minutes, and a page full of them would flicker. */
export function roughly(ms: number): string {
  const unit = ms < 300_000 ? 1000 : 60_000;
  return formatDuration(Math.max(0, Math.round(ms / unit) * unit));
}

function Time({ at, children, tone }: { at: string; children: string; tone?: string }) {
  return (
    <time dateTime={at} title={at} class={tone}>
      {children}
    </time>
  );
}

export function TimeLeft({ until }: { until: string }) {
  const ms = Date.parse(until) - useNow();
  return <Time at={until} tone={ms < SOON_MS ? 'soon' : undefined}>{`${roughly(ms)} left`}</Time>;
}

export function Elapsed({ since, suffix = '' }: { since: string; suffix?: string }) {
  return <Time at={since}>{roughly(useNow() - Date.parse(since)) + suffix}</Time>;
}

export const Ago = ({ at }: { at: string }) => <Elapsed since={at} suffix=" ago" />;
