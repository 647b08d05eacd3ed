import type { ComponentProps, RenderableProps } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Notice } from '../action.js';
import { Text } from '../parts/text.js';

export type Draft = [text: string, setText: (text: string) => void];

const INPUTS = {
  text: { type: 'text' },
  number: { type: 'number' },
  time: { type: 'datetime-local' },
} as const;

interface FieldProps extends Pick<ComponentProps<'input'>, 'placeholder' | 'required'> {
  label: string;
  draft: Draft;
  type?: keyof typeof INPUTS | 'lines';
  /** A name or a command, which a phone must not correct. */
  isCode?: boolean;
}

export function Field({ label, draft: [value, setValue], type = 'text', isCode, ...given }: FieldProps) {
  const shared = {
    ...given,
    ...(isCode && ({ class: 'code', spellcheck: false, autocapitalize: 'off' } as const)),
    value,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => setValue(currentTarget.value),
  };
  return (
    <label>
      {label}
      {type === 'lines' ? (
        <textarea {...shared} />
      ) : (
        <input {...shared} {...INPUTS[type]} autocomplete="off" />
      )}
    </label>
  );
}

/** What came of a form. It is always there, so that a screen reader hears it change. */
export function Outcome({ outcome }: { outcome?: Notice }) {
  return (
    <div role="status">
      {outcome && (
        <p class={outcome.isGood ? 'callout green' : 'callout red'}>
          <Text>{outcome.text}</Text>
        </p>
      )}
    </div>
  );
}

interface PanelFormProps {
  submit: string;
  isSending: boolean;
  outcome?: Notice;
  onSubmit: () => void;
}

/** A form that fills a drawer. A dispatcher acts on it at once, so Enter alone, or a phone's Go, does not send it half done. */
export function PanelForm({
  submit,
  isSending,
  outcome,
  onSubmit,
  children,
}: RenderableProps<PanelFormProps>) {
  const fields = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!outcome?.isGood) return;
    fields.current?.scrollTo({ top: 0 });
    // On a touch screen, the keyboard would cover what came of it.
    if (matchMedia('(hover: hover)').matches)
      fields.current?.querySelector<HTMLElement>('input, textarea')?.focus();
  }, [outcome]);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={(event) => {
        const isSend = event.ctrlKey || event.metaKey;
        if (event.key !== 'Enter' || !(isSend || event.target instanceof HTMLInputElement)) return;
        event.preventDefault();
        if (isSend && !event.repeat) event.currentTarget.requestSubmit();
      }}
    >
      <div ref={fields} class="reading fields">
        {children}
      </div>
      <footer>
        <Outcome outcome={outcome} />
        <div class="buttons">
          <button class="primary" aria-disabled={isSending}>
            {submit} <kbd aria-hidden="true">Ctrl ↵</kbd>
          </button>
        </div>
      </footer>
    </form>
  );
}
