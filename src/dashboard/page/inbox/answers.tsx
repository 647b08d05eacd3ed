import { useState } from 'preact/hooks';
import type { Action } from '../action.js';
import { useArmed } from '../parts/arming.js';
import { Text } from '../parts/text.js';
import { useKeys } from '../parts/use-keys.js';
import type { Choice, Form } from './choices.js';
import { CancelButton, EditForm, TextForm } from './forms.js';

interface AnswersProps {
  choices: Choice[];
  /** Whether the item still asks what is shown, and no answer is on its way. */
  isOpen: boolean;
  /** Absent until the item has been drawn. */
  hasShownEnd?: boolean;
  showMore: () => void;
  send: (act: Action) => void;
}

/** The buttons and keys of one item. Saying no is safe without having read everything, and nothing else is. */
export function Answers({ choices, isOpen, hasShownEnd, showMore, send }: AnswersProps) {
  const [form, setForm] = useState<Form>();
  // The key or the click that brings the end into sight must not also answer.
  const [isArmed, startOver] = useArmed(String(hasShownEnd));
  const isReady = isArmed && isOpen && hasShownEnd !== undefined;
  const offered = !form ? choices : form.type === 'menu' ? form.choices : [];
  const onCancel = () => setForm(undefined);

  const choose = (choice: Choice) => {
    if (!hasShownEnd && !choice.isRefusal) showMore();
    else if (isReady && 'act' in choice) send(choice.act);
    else if (isReady && 'form' in choice) setForm(choice.form);
  };

  useKeys(({ key, repeat }) => {
    if (key === 'Escape' && form) {
      onCancel();
      return true;
    }
    // Keys that come before a new item is armed were meant for something else, and each restarts the delay.
    if (!isArmed && key.length === 1) startOver();
    const choice = offered.find((each) => each.key === key);
    if (choice && !repeat) choose(choice);
    return choice !== undefined;
  });

  if (form?.type === 'text')
    return (
      <TextForm {...form} canSend={isReady} onCancel={onCancel} onSend={(text) => send(form.act(text))} />
    );
  if (form?.type === 'edit')
    return (
      <EditForm {...form} canSend={isReady} onCancel={onCancel} onSend={(edit) => send(form.act(edit))} />
    );
  return (
    <>
      {form && (
        <p class="lead">
          <Text>{form.label}</Text>
        </p>
      )}
      <div class="buttons" role="group" aria-label="Answers">
        {offered.map((choice) => (
          <button
            key={`${choice.key} ${choice.label}`}
            class={choice.look}
            aria-keyshortcuts={choice.key?.replace(/[A-Z]/, 'Shift+$&')}
            aria-disabled={!isReady || (!hasShownEnd && !choice.isRefusal)}
            // The second click of a double click would land on the menu that the first has opened.
            onClick={({ detail }) => detail < 2 && choose(choice)}
          >
            <Text>{choice.label}</Text>
            {choice.key && <kbd aria-hidden="true">{choice.key}</kbd>}
          </button>
        ))}
        {form && <CancelButton onCancel={onCancel} />}
      </div>
    </>
  );
}
