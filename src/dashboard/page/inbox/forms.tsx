import type { ComponentChildren, Ref } from 'preact';
import { useImperativeHandle, useLayoutEffect, useRef } from 'preact/hooks';
import type { Action } from '../action.js';
import { ArmedButton, type Arming } from '../parts/arming.js';
import { useDraft } from '../parts/drafts.js';
import type { Form } from './choices.js';

export interface FormProps {
  /** The name of its draft. */
  draft: string;
  /** Of the form's own buttons, which starts when it opens. */
  arming: Arming;
  isItemArmed: boolean;
  isOff: boolean;
  onRefused: () => void;
  /** False for a form that the human has not just asked for, which must leave them the keys that move on. */
  takesFocus: boolean;
  send: (act: Action) => Promise<boolean>;
  /** The buttons beside the one that sends. */
  others: ComponentChildren;
}

interface FrameProps extends Omit<FormProps, 'send' | 'draft'> {
  submit: string;
  /** Enter alone makes a new line. */
  isMultiline?: boolean;
  onSend: () => void;
  /** Stays in sight, however the fields are scrolled. */
  problem?: ComponentChildren;
  children: ComponentChildren;
}

/** Safari ends a composition before it tells of the Enter that did so, and then gives only this code. */
const COMPOSING_CODE = 229;

/** A keyboard on the screen has no Shift-Enter, and its Enter lies beside the letters. */
const touchOnly = matchMedia('(hover: none)');

export function Frame(props: FrameProps) {
  const { submit, isMultiline, arming, isItemArmed, isOff, takesFocus, onSend, onRefused } = props;
  const form = useRef<HTMLFormElement>(null);
  const wasTypedIn = useRef(false);
  useLayoutEffect(() => {
    if (takesFocus) focusAtEnd(form.current?.querySelector('textarea'));
  }, []);
  const sendIfValid = () => form.current?.reportValidity() && onSend();
  const onKeyDown = (event: KeyboardEvent) => {
    const isMeant = isMultiline || touchOnly.matches ? event.ctrlKey || event.metaKey : !event.shiftKey;
    if (event.key !== 'Enter' || !isMeant || event.isComposing || event.keyCode === COMPOSING_CODE) return;
    event.preventDefault();
    if (isOff) onRefused();
    // The Enter that opened the form, pressed twice, must not send a draft that was there already.
    else if (isItemArmed && !event.repeat && (arming.isArmed || wasTypedIn.current)) sendIfValid();
  };
  return (
    <form ref={form} class={isMultiline ? 'edit' : undefined}>
      <div class="inputs" onKeyDown={onKeyDown} onInput={() => (wasTypedIn.current = true)}>
        {props.children}
      </div>
      {props.problem}
      <div class="buttons">
        <ArmedButton
          class="primary"
          arming={arming}
          isOff={isOff}
          onPress={sendIfValid}
          onRefused={onRefused}
        >
          {submit} <kbd aria-hidden="true">{isMultiline ? 'Ctrl ↵' : '↵'}</kbd>
        </ArmedButton>
        {props.others}
      </div>
    </form>
  );
}

function focusAtEnd(field: HTMLTextAreaElement | null | undefined): void {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

export function CancelButton({ onCancel }: { onCancel: () => void }) {
  return (
    <button type="button" class="quiet" onClick={onCancel}>
      Cancel <kbd aria-hidden="true">Esc</kbd>
    </button>
  );
}

/** Takes the first letters of a text that was begun outside it. */
export interface TextField {
  append: (text: string) => void;
}

interface TextFormProps extends FormProps {
  form: Extract<Form, { type: 'text' }>;
  field: Ref<TextField>;
}

export function TextForm({ form: { label, submit, act }, draft, field, send, ...frame }: TextFormProps) {
  const [text, setText] = useDraft(draft);
  const area = useRef<HTMLTextAreaElement>(null);
  useImperativeHandle(field, () => ({
    append(more: string) {
      if (!area.current) return;
      area.current.value += more;
      setText(area.current.value);
      focusAtEnd(area.current);
    },
  }));
  const onSend = async () => (await send(act(text))) && setText('');
  return (
    <Frame {...frame} submit={submit} onSend={() => void onSend()}>
      <label>
        {label}
        <textarea ref={area} required value={text} onInput={(event) => setText(event.currentTarget.value)} />
      </label>
    </Frame>
  );
}
