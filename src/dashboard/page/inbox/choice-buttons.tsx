import type { ComponentChildren } from 'preact';
import { SLIPS } from '../../../text/keystrokes.js';
import { useValue } from '../live/store.js';
import { ArmedButton, type Arming } from '../parts/arming.js';
import { latestSlip, waitingKey } from '../parts/commands.js';
import { Text } from '../parts/text.js';
import type { Choice } from './choices.js';

/** More than this would not fit in two rows on a phone. */
const MOST_ROW_CHARACTERS = 64;

/** What the buttons of one item have in common. */
export interface Chooser {
  arming: Arming;
  isOff: (choice: Choice) => boolean;
  choose: (choice: Choice) => void;
  /** A press came while the choice was off, or not armed. */
  onRefused: (choice: Choice) => void;
}

interface ChoiceButtonsProps {
  choices: Choice[];
  chooser: Chooser;
  /** They follow the refusals. */
  children?: ComponentChildren;
}

/** Long choices stand one below the other, and scroll, so that the refusals stay in reach. */
export function ChoiceButtons({ choices, chooser, children }: ChoiceButtonsProps) {
  const others = choices.filter(({ isRefusal }) => !isRefusal);
  const isLong = others.map(({ label }) => label).join('  ').length > MOST_ROW_CHARACTERS;
  const button = (choice: Choice) => (
    <ChoiceButton key={`${choice.key} ${choice.label}`} choice={choice} chooser={chooser} />
  );
  return (
    <>
      <div class={isLong ? 'buttons choices many' : 'buttons choices'}>{others.map(button)}</div>
      <div class="buttons refusals">
        {choices.filter(({ isRefusal }) => isRefusal).map(button)}
        {children}
      </div>
    </>
  );
}

export function ChoiceButton({ choice, chooser }: { choice: Choice; chooser: Chooser }) {
  const { key, label, look } = choice;
  const waiting = useValue(waitingKey);
  const isWaiting = waiting !== undefined && waiting.key === key;
  return (
    <ArmedButton
      class={isWaiting ? `${look ?? ''} waiting` : look}
      style={isWaiting ? { animationDuration: `${waiting.waitMs}ms` } : undefined}
      aria-keyshortcuts={key?.replace(/[A-Z]/, 'Shift+$&')}
      arming={chooser.arming}
      isOff={chooser.isOff(choice)}
      onPress={() => chooser.choose(choice)}
      onRefused={() => chooser.onRefused(choice)}
    >
      <Text>{label}</Text>
      {key && <kbd aria-hidden="true">{key}</kbd>}
    </ArmedButton>
  );
}

/** Says what a waiting key is about to do, or why a key did nothing. */
export function KeyHint({ choices, takesText }: { choices: Choice[]; takesText: boolean }) {
  const [waiting, slip] = [useValue(waitingKey), useValue(latestSlip)];
  const choice = waiting && choices.find(({ key }) => key === waiting.key);
  const otherwise = takesText ? 'Type on to reply instead' : 'Enter does it now';
  const hint = choice ? `${choice.label}… ${otherwise}, and Esc calls it off.` : slip && SLIPS[slip];
  return (
    <p class="key-hint" role="status">
      {hint && <Text>{hint}</Text>}
    </p>
  );
}
