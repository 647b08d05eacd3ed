import type { ComponentProps } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ARMING_MS } from '../../../text/keystrokes.js';
import { notice, perform, type Action } from '../action.js';
import { connection, useValue } from '../live/store.js';
import { useShifts } from './shifts.js';

export interface Arming {
  isArmed: boolean;
  /** What it was last armed for, and so what an early press was meant for. */
  meantFor?: string;
  startOver: () => void;
}

/** Whether `subject` has been in sight for long enough that a click or a key can be meant for it. */
export function useArming(subject: string): Arming {
  const [round, setRound] = useState(0);
  const [armed, setArmed] = useState<{ subject: string; round: number }>();
  const isLive = useValue(connection) === 'live';
  const startOver = () => setRound((count) => count + 1);
  useLayoutEffect(() => {
    const arm = () => setArmed({ subject, round });
    const timer = isLive && !document.hidden ? setTimeout(arm, ARMING_MS) : undefined;
    document.addEventListener('visibilitychange', startOver);
    return () => {
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', startOver);
      setArmed((before) => before && { ...before, round: -1 });
    };
  }, [subject, round, isLive]);
  return {
    isArmed: isLive && armed?.subject === subject && armed.round === round,
    meantFor: armed?.subject,
    startOver,
  };
}

type ButtonProps = Pick<
  ComponentProps<'button'>,
  'children' | 'class' | 'style' | 'aria-label' | 'aria-keyshortcuts'
> & {
  onPress: () => void;
  /** It cannot be pressed for now, for a reason that the page shows. */
  isOff?: boolean;
};

interface ArmedButtonProps extends ButtonProps {
  arming: Arming;
  /** A press came while it was off, or not armed. */
  onRefused?: () => void;
}

/**
 * A button that takes no second tap, and no finger that was aimed at what was there before. Buttons that appear
 * together share an `arming`. `commands.ts` keeps a held or a typed Space or Enter from every button.
 */
export function ArmedButton({ arming, isOff, onPress, onRefused, ...button }: ArmedButtonProps) {
  const element = useRef<HTMLButtonElement>(null);
  useShifts(element, arming.startOver);
  const isReady = arming.isArmed && !isOff;
  const beganEarly = useRef(false);

  const onClick = ({ detail: clicks }: MouseEvent) => {
    const isMeant = isReady && (clicks === 0 || !beganEarly.current);
    // An early press starts the wait again too, so that no run of taps gets through.
    if (!isOff) arming.startOver();
    if (isMeant) onPress();
    else onRefused?.();
  };
  return (
    <button
      {...button}
      ref={element}
      type="button"
      aria-disabled={!isReady}
      onPointerDown={() => (beganEarly.current = !isReady)}
      // A click leaves no focus here, for a later Space or Enter to press it.
      onMouseDown={(event) => event.preventDefault()}
      onClick={onClick}
    />
  );
}

/** An armed button by itself. `subject` must change whenever it would act on something else. */
export function SafeButton({ subject, onPress, ...button }: ButtonProps & { subject: string }) {
  const arming = useArming(subject);
  const pressedFor = useRef<string>(undefined);
  const press = () => {
    pressedFor.current = subject;
    onPress();
  };
  const onRefused = () => {
    // The second half of a double tap meets the change that the first has made, and that one was done.
    const hasMissed = ![undefined, subject, pressedFor.current].includes(arming.meantFor);
    if (hasMissed && !button.isOff)
      notice.set({ isGood: false, text: 'Too late: that had just changed, so nothing was done.' });
  };
  return <ArmedButton {...button} arming={arming} onPress={press} onRefused={onRefused} />;
}

interface ActionButtonProps extends Omit<ButtonProps, 'onPress'> {
  act: Action;
  /** What else, besides the act's own path and body, makes it another button. */
  subject?: string;
  /** Called once the act is recorded. */
  onDone?: () => void;
}

/** Sends its act once, and shows a notice of the result. */
export function ActionButton({ act, subject, isOff, onDone, ...button }: ActionButtonProps) {
  const [isSending, setSending] = useState(false);
  const send = async () => {
    setSending(true);
    if (await perform(act)) onDone?.();
    setSending(false);
  };
  return (
    <SafeButton
      {...button}
      subject={JSON.stringify([act.path, act.body, subject])}
      isOff={isOff || isSending}
      onPress={() => void send()}
    />
  );
}
