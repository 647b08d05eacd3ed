import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { SLIPS } from '../../../text/keystrokes.js';
import type { Action } from '../action.js';
import { useValue } from '../live/store.js';
import { ArmedButton, useArming } from '../parts/arming.js';
import { latestSlip, useCommands, waitingKey } from '../parts/commands.js';
import { useDraft } from '../parts/drafts.js';
import type { Reading } from '../parts/read-to-end.js';
import { Text } from '../parts/text.js';
import { useKeys } from '../parts/use-keys.js';
import type { Choice } from './choices.js';
import { EditForm } from './edit-form.js';
import { CancelButton, TextForm } from './forms.js';

interface AnswersProps {
  /** Of the item, whose drafts are kept under it. */
  id: string;
  choices: Choice[];
  /** Whether the item still asks what is shown, and no answer is on its way. */
  isOpen: boolean;
  reading: Reading;
  /** Gives whether the act was recorded. */
  send: (act: Action) => Promise<boolean>;
  /** What floats above the answers. */
  children?: ComponentChildren;
}

/** The buttons and keys of one item. Saying no is safe without having read everything, and nothing else is. */
export function Answers({ id, choices, isOpen, reading, send, children }: AnswersProps) {
  const { hasShownEnd, showMore } = reading;
  const { opened, open, close, takesFocus } = useOpenedChoice(id, choices);
  const shown = opened ?? choices.find(({ isInline }) => isInline);
  const form = shown && 'form' in shown ? shown.form : undefined;
  const offered =
    form?.type === 'menu' ? form.choices : opened ? [] : choices.filter((each) => each !== shown);

  // Whatever brings the end into sight must not also answer, and whatever opens or closes a form must not press its buttons.
  const item = useArming(`${id} ${hasShownEnd}`);
  const arming = useArming(
    JSON.stringify([id, hasShownEnd, opened?.label, offered.map(({ label }) => label)]),
  );
  const isOff = ({ isRefusal }: Choice) =>
    !isOpen || hasShownEnd === undefined || !(hasShownEnd || isRefusal);
  const onRefused = (choice: Choice) => isOpen && isOff(choice) && showMore();
  const choose = (choice: Choice) => {
    if (isOff(choice)) onRefused(choice);
    else if ('act' in choice) void send(choice.act);
    else open(choice);
  };

  const field = useRef<{ append: (text: string) => void }>(null);
  useCommands({
    commandOf(key, { shiftKey }) {
      if (key === ' ') return { role: 'looks', run: () => showMore(shiftKey ? -1 : 1) };
      const choice = offered.find((each) => each.key === key);
      if (!choice) return undefined;
      if (isOff(choice)) return { role: 'looks', run: () => onRefused(choice) };
      // A menu answers nothing, and its own keys wait.
      const opensMenu = 'form' in choice && choice.form.type === 'menu' && arming.isArmed;
      const role = opensMenu ? 'looks' : form?.type === 'menu' ? 'grants' : 'answers';
      return { role, isArmed: arming.isArmed, run: () => choose(choice) };
    },
    onText: form?.type === 'text' ? (text) => field.current?.append(text) : undefined,
    onSlip(slip) {
      if (slip !== 'calledOff') arming.startOver();
      if (slip === 'typing' && form?.type === 'menu') close();
    },
  });
  useKeys(({ key }) => {
    if (key !== 'Escape' || !form) return false;
    close();
    reading.scroller.current?.focus({ preventScroll: true });
    return true;
  });

  const waiting = useValue(waitingKey);
  const button = (choice: Choice) => (
    <ArmedButton
      key={`${choice.key} ${choice.label}`}
      class={[choice.look, waiting && waiting.key === choice.key ? 'waiting' : ''].join(' ')}
      style={{ '--wait': `${waiting?.waitMs ?? 0}ms` }}
      aria-keyshortcuts={choice.key?.replace(/[A-Z]/, 'Shift+$&')}
      arming={arming}
      isOff={isOff(choice)}
      onPress={() => choose(choice)}
      onRefused={() => onRefused(choice)}
    >
      <Text>{choice.label}</Text>
      {choice.key && <kbd aria-hidden="true">{choice.key}</kbd>}
    </ArmedButton>
  );
  const frame = shown && {
    arming,
    takesFocus,
    isItemArmed: item.isArmed,
    isOff: isOff(shown),
    onRefused: () => onRefused(shown),
    send: async (act: Action) => (await send(act)) && (close(), true),
    others: opened ? <CancelButton onCancel={close} /> : offered.map(button),
  };

  return (
    <div class="answers" role="group" aria-label="Answers">
      <div class="above">
        <KeyHint choices={offered} takesText={form?.type === 'text'} />
        {children}
        {isOpen && hasShownEnd === false && (
          <button class="read-on" onClick={() => showMore()}>
            Read to the end to say yes <kbd aria-hidden="true">Space</kbd>
          </button>
        )}
      </div>
      {frame && form?.type === 'text' ? (
        <TextForm key={form.name} {...frame} form={form} draft={`${id}/${form.name}`} field={field} />
      ) : frame && form?.type === 'edit' ? (
        <EditForm {...frame} form={form} draft={`${id}/${form.name}`} />
      ) : (
        <>
          {form?.type === 'menu' && (
            <p class="lead">
              <Text>{form.label}</Text>
            </p>
          )}
          <div class={isList(offered) ? 'buttons choices many' : 'buttons choices'}>
            {offered.filter(({ isRefusal }) => !isRefusal).map(button)}
          </div>
          <div class="buttons refusals">
            {offered.filter(({ isRefusal }) => isRefusal).map(button)}
            {form && <CancelButton onCancel={close} />}
          </div>
        </>
      )}
    </div>
  );
}

/** More words than this would not fit in two rows on a phone. */
const MOST_ROW_CHARACTERS = 64;

/** Long choices stand one below the other, and scroll, so that the refusals stay in reach. */
const isList = (choices: Choice[]) =>
  choices.flatMap(({ label, isRefusal }) => (isRefusal ? [] : `${label}  `)).join('').length >
  MOST_ROW_CHARACTERS;

/** A form is still open when the human comes back to its item. A menu is not, since its keys would surprise them. */
function useOpenedChoice(id: string, choices: Choice[]) {
  const [kept, keep] = useDraft(`${id}/form`);
  const [chosen, setChosen] = useState<string>();
  return {
    opened: choices.find((choice) => 'form' in choice && choice.label === (chosen ?? kept)),
    takesFocus: chosen !== undefined,
    open(choice: Choice) {
      setChosen(choice.label);
      keep('form' in choice && choice.form.type !== 'menu' ? choice.label : '');
    },
    close: () => {
      setChosen(undefined);
      keep('');
    },
  };
}

/** Says what a waiting key is about to do, or why a key did nothing. */
function KeyHint({ choices, takesText }: { choices: Choice[]; takesText: boolean }) {
  const [waiting, slip] = [useValue(waitingKey), useValue(latestSlip)];
  const choice = waiting && choices.find(({ key }) => key === waiting.key);
  return (
    <p class="key-hint" role="status">
      {choice ? (
        <span>
          <Text>{`${choice.label}… ${takesText ? 'Type on to reply' : 'Enter does it now'}, and Esc calls it off.`}</Text>
        </span>
      ) : (
        slip && <span>{SLIPS[slip]}</span>
      )}
    </p>
  );
}
