import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Action } from '../action.js';
import { useArming } from '../parts/arming.js';
import { useCommands, type Command } from '../parts/commands.js';
import { useDraft } from '../parts/drafts.js';
import type { Reading } from '../parts/read-to-end.js';
import { Text } from '../parts/text.js';
import { useKeys } from '../parts/use-keys.js';
import { ChoiceButton, ChoiceButtons, KeyHint, type Chooser } from './choice-buttons.js';
import type { Choice } from './choices.js';
import { EditForm } from './edit-form.js';
import { CancelButton, TextForm, type FormProps, type TextField } from './forms.js';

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
  const { shown, form, offered, open, close, takesFocus } = useForm(id, choices);
  const group = useRef<HTMLDivElement>(null);
  const field = useRef<TextField>(null);
  /** The button or the field that has the focus is about to go. */
  const keepFocus = () => group.current?.focus({ preventScroll: true });
  const cancel = () => {
    keepFocus();
    close();
  };

  // Whatever brings the end into sight must not also answer, and nor must whatever opens or closes a form.
  const subject = JSON.stringify([id, hasShownEnd, shown?.label, offered.map(identityOf)]);
  const itemArming = useArming(`${id} ${hasShownEnd}`);
  const chooser: Chooser = {
    arming: useArming(subject),
    isOff: ({ isRefusal }) => !isOpen || hasShownEnd === undefined || !(hasShownEnd || isRefusal),
    onRefused(choice) {
      if (isOpen && chooser.isOff(choice)) showMore();
    },
    choose(choice) {
      if ('act' in choice) return void send(choice.act);
      keepFocus();
      open(choice);
    },
  };

  useCommands({
    subject,
    commandOf(key, { shiftKey }) {
      if (key === ' ') return { role: 'looks', run: () => showMore(shiftKey ? -1 : 1) };
      const choice = offered.find((each) => each.key === key);
      return choice && commandFor(choice, chooser, form?.type === 'menu');
    },
    onText: form?.type === 'text' ? (text) => field.current?.append(text) : undefined,
    onSlip(slip) {
      if (slip !== 'calledOff') chooser.arming.startOver();
      if (slip === 'typing' && form?.type === 'menu') close();
    },
  });
  useKeys(({ key }) => {
    if (key !== 'Escape' || !form) return false;
    cancel();
    return true;
  });

  const frameOf = (choice: Choice, name: string): FormProps => ({
    draft: `${id}/${name}`,
    arming: chooser.arming,
    isItemArmed: itemArming.isArmed,
    isOff: chooser.isOff(choice),
    onRefused: () => chooser.onRefused(choice),
    takesFocus,
    async send(act) {
      const isRecorded = await send(act);
      if (isRecorded) close();
      return isRecorded;
    },
    others: choice.isInline ? (
      offered.map((other) => <ChoiceButton key={other.label} choice={other} chooser={chooser} />)
    ) : (
      <CancelButton onCancel={cancel} />
    ),
  });

  return (
    <div class="answers" role="group" aria-label="Answers" ref={group} tabIndex={-1}>
      <div class="above">
        <KeyHint choices={offered} takesText={form?.type === 'text'} />
        {children}
        {isOpen && hasShownEnd === false && (
          <button class="read-on" onClick={() => showMore()}>
            Read to the end to say yes <kbd aria-hidden="true">Space</kbd>
          </button>
        )}
      </div>
      {!shown && <ChoiceButtons choices={offered} chooser={chooser} />}
      {form?.type === 'menu' && (
        <>
          <p class="lead">
            <Text>{form.label}</Text>
          </p>
          <ChoiceButtons choices={offered} chooser={chooser}>
            <CancelButton onCancel={cancel} />
          </ChoiceButtons>
        </>
      )}
      {shown && form?.type === 'text' && (
        <TextForm key={form.name} {...frameOf(shown, form.name)} form={form} field={field} />
      )}
      {shown && form?.type === 'edit' && <EditForm {...frameOf(shown, form.name)} form={form} />}
    </div>
  );
}

const identityOf = (choice: Choice) => ('act' in choice ? [choice.act.path, choice.act.body] : choice.label);

function commandFor(
  choice: Choice,
  { arming, isOff, onRefused, choose }: Chooser,
  isInMenu: boolean,
): Command {
  if (isOff(choice)) return { role: 'looks', run: () => onRefused(choice) };
  // A menu answers nothing, and its own keys wait.
  const opensMenu = 'form' in choice && choice.form.type === 'menu' && arming.isArmed;
  const role = opensMenu ? 'looks' : isInMenu ? 'grants' : 'answers';
  return { role, isArmed: arming.isArmed, run: () => choose(choice) };
}

/** A form is still open when the human comes back to its item. A menu is not, since its keys would surprise them. */
function useForm(id: string, choices: Choice[]) {
  const [kept, keep] = useDraft(`${id}/form`);
  const [chosen, setChosen] = useState<string>();
  const withForms = choices.filter((choice) => 'form' in choice);
  const opened = withForms.find(({ label }) => label === (chosen ?? kept));
  const shown = opened ?? withForms.find(({ isInline }) => isInline);
  const form = shown?.form;
  return {
    shown,
    form,
    /** The choices that have a button now. */
    offered: form?.type === 'menu' ? form.choices : opened ? [] : choices.filter((each) => each !== shown),
    takesFocus: chosen !== undefined,
    open: (choice: (typeof withForms)[number]) => {
      setChosen(choice.label);
      keep(choice.form.type === 'menu' ? '' : choice.label);
    },
    close: () => {
      setChosen(undefined);
      keep('');
    },
  };
}
