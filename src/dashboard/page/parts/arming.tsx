import type { RenderableProps } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { perform, type Action } from '../action.js';
import { connection, useValue } from '../live/store.js';

/** How long a button is shown before it works: longer than a double click, and than a person's reaction time. */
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
export function ActionButton({ act, subject, children }: RenderableProps<{ act: Action; subject: string }>) {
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
