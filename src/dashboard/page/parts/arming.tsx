import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { perform, type Act } from '../act.js';
import { connection, useValue } from '../live/use-value.js';

/** Longer than a double click, and than the time in which a hand can stop once the eye has seen a change. */
const ARMING_MS = 700;

/** Whether `subject` has been in sight for long enough that a click or a key can be meant for it. */
export function useArmed(subject: string): [isArmed: boolean, startOver: () => void] {
  const [round, setRound] = useState(0);
  const [armed, setArmed] = useState<string>();
  const isLive = useValue(connection) === 'live';
  const current = `${round} ${subject}`;
  const startOver = () => setRound((count) => count + 1);
  useEffect(() => {
    const timer = isLive && !document.hidden ? setTimeout(() => setArmed(current), ARMING_MS) : undefined;
    document.addEventListener('visibilitychange', startOver);
    return () => {
      clearTimeout(timer);
      setArmed(undefined);
      document.removeEventListener('visibilitychange', startOver);
    };
  }, [current, isLive]);
  return [isLive && armed === current, startOver];
}

/** `subject` must change whenever the button moves, or would act on something else. */
export function ActButton({
  act,
  subject,
  children,
}: {
  act: Act;
  subject: string;
  children: ComponentChildren;
}) {
  const [isArmed, startOver] = useArmed(subject);
  const press = () => {
    if (!isArmed) return;
    startOver();
    void perform(act);
  };
  return (
    <button aria-disabled={!isArmed} onClick={press}>
      {children}
    </button>
  );
}
