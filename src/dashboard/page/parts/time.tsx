import { createAtom } from '@xstate/store';
import { localTime, roughly, whenText } from '../../../text/local-time.js';
import { live, useValue } from '../live/store.js';

const SOON_MS = 60_000;

const ticks = createAtom(0);
setInterval(() => ticks.set((count) => count + 1), 1000);

/** By the server's clock. It draws its caller again each second. */
export function useNow(): number {
  useValue(ticks);
  return Date.now() + live.getSnapshot().context.skewMs;
}

function Time({ at, children, tone }: { at: string; children: string; tone?: string }) {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()} class={tone}>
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

/** Such as "14:05", or "2 Jan, 14:05" on another day. */
export const LocalTime = ({ at }: { at: string }) => <Time at={at}>{localTime(at, Date.now())}</Time>;

/** A time that is waited for, such as "14:05 (in 2h)". */
export const When = ({ at }: { at: string }) => <Time at={at}>{whenText(at, useNow())}</Time>;
