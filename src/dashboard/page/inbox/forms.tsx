import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { parseExactJson } from '../../../base/exact-json.js';
import { visibleJson, visibleText } from '../../../base/visible.js';
import { isRecord } from '../../../text/describe.js';
import { Text } from '../parts/text.js';

interface FormProps<Value> {
  canSend: boolean;
  onSend: (value: Value) => void;
  onCancel: () => void;
}

interface FrameProps extends FormProps<void> {
  submit: string;
  /** Enter alone makes a new line. */
  isMultiline?: boolean;
  children: ComponentChildren;
}

function Frame({ submit, isMultiline, canSend, onSend, onCancel, children }: FrameProps) {
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    const field = form.current?.querySelector('textarea');
    field?.focus();
    field?.setSelectionRange(field.value.length, field.value.length);
  }, []);
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (canSend) onSend();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const isMeant = isMultiline ? event.ctrlKey || event.metaKey : !event.shiftKey;
    if (event.key !== 'Enter' || !isMeant || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) form.current?.requestSubmit();
  };
  return (
    <form ref={form} onSubmit={onSubmit}>
      <div class="inputs" onKeyDown={onKeyDown}>
        {children}
      </div>
      <div class="buttons">
        <button class="primary" aria-disabled={!canSend}>
          {submit} <kbd aria-hidden="true">{isMultiline ? 'Ctrl ↵' : '↵'}</kbd>
        </button>
        <CancelButton onCancel={onCancel} />
      </div>
    </form>
  );
}

export function CancelButton({ onCancel }: { onCancel: () => void }) {
  return (
    <button type="button" class="quiet" onClick={onCancel}>
      Cancel <kbd aria-hidden="true">Esc</kbd>
    </button>
  );
}

export function TextForm({ label, onSend, ...frame }: FormProps<string> & { label: string; submit: string }) {
  const [text, setText] = useState('');
  return (
    <Frame {...frame} onSend={() => onSend(text)}>
      <label>
        {label}
        <textarea required value={text} onInput={(event) => setText(event.currentTarget.value)} />
      </label>
    </Frame>
  );
}

interface Draft {
  name: string;
  text: string;
  isJson: boolean;
}

/** Text is edited as it is, unless a field would hide or change some of its characters. */
function draftOf(name: string, value: unknown): Draft {
  if (typeof value === 'string' && visibleText(value) === value) return { name, text: value, isJson: false };
  const isFlat = Array.isArray(value) && value.every((each) => typeof each !== 'object');
  return { name, text: visibleJson(JSON.stringify(value, undefined, isFlat ? undefined : 2)), isJson: true };
}

function valueOf({ name, text, isJson }: Draft): unknown {
  try {
    return isJson ? parseExactJson(text) : text;
  } catch (cause) {
    throw new Error(`${name} is not valid JSON. ${cause instanceof Error ? cause.message : ''}`, { cause });
  }
}

export function EditForm({ input, onSend, ...frame }: FormProps<unknown> & { input: unknown }) {
  const fields = isRecord(input) ? Object.entries(input) : [];
  const [drafts, setDrafts] = useState(() =>
    fields.length > 0 ? fields.map(([name, value]) => draftOf(name, value)) : [draftOf('input', input)],
  );
  const [problem, setProblem] = useState('');
  const send = () => {
    try {
      const values = drafts.map((draft) => [draft.name, valueOf(draft)] as const);
      onSend(fields.length > 0 ? Object.fromEntries(values) : values[0]?.[1]);
    } catch (error) {
      setProblem(error instanceof Error ? error.message : String(error));
    }
  };
  return (
    <Frame {...frame} submit="Approve the edit" isMultiline onSend={send}>
      {drafts.map((draft, index) => (
        <label key={draft.name}>
          <span>
            <Text>{draft.name}</Text>
            {draft.isJson && <small> JSON</small>}
          </span>
          <textarea
            class="code"
            spellcheck={false}
            autocapitalize="off"
            value={draft.text}
            onInput={(event) => setDrafts(drafts.with(index, { ...draft, text: event.currentTarget.value }))}
          />
        </label>
      ))}
      <p class="problem" role="alert">
        <Text>{problem}</Text>
      </p>
    </Frame>
  );
}
