import { useId, useMemo, useRef, useState } from 'preact/hooks';
import { notice } from '../action.js';
import { ArmedButton } from '../parts/arming.js';
import { useDrafts } from '../parts/drafts.js';
import { Text } from '../parts/text.js';
import type { Form } from './choices.js';
import { editOf, fieldsOf, problemOf } from './edit.js';
import { Frame, type FormProps } from './forms.js';

interface EditFormProps extends FormProps {
  form: Extract<Form, { type: 'edit' }>;
}

export function EditForm({ form: { input, warning, act }, draft, send, others, ...frame }: EditFormProps) {
  const asked = useMemo(() => fieldsOf(input), [input]);
  const drafts = useDrafts();
  const fields = asked.map((field) => ({
    ...field,
    text: drafts.get(`${draft}/${field.name}`) ?? field.text,
  }));
  const isChanged = fields.some(({ text }, index) => text !== asked[index]?.text);
  const areas = useRef<(HTMLTextAreaElement | null)[]>([]);

  /** After a send that failed, the problem follows the typing until it is mended. */
  const [isChecking, setChecking] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const problems = isChecking ? fields.map(problemOf) : [];
  const problemId = useId();

  const undo = () => {
    for (const { name } of fields) drafts.set(`${draft}/${name}`, undefined);
    setRefusal(undefined);
  };
  const onSend = async () => {
    const found = fields.map(problemOf);
    const index = found.findIndex(Boolean);
    setChecking(index !== -1);
    if (index !== -1) return showPlace(areas.current[index], found[index]?.offset);
    if (await send(act(editOf(input, fields)))) return undo();
    // The server's reason belongs beside the fields, for as long as it holds.
    setRefusal(notice.get()?.text);
    notice.set(undefined);
  };

  return (
    <Frame
      {...frame}
      submit="Approve the edit"
      isMultiline
      onSend={() => void onSend()}
      problem={
        <p id={problemId} class="problem" role="alert">
          <Text>{problems.find(Boolean)?.text ?? refusal}</Text>
        </p>
      }
      others={
        <>
          {others}
          <ArmedButton class="quiet" arming={frame.arming} isOff={!isChanged} onPress={undo}>
            Start over
          </ArmedButton>
        </>
      }
    >
      {warning && <p class="lead">{warning}</p>}
      {fields.map(({ name, text, isJson }, index) => (
        <label key={name}>
          <span>
            <Text>{name}</Text>
            {isJson && <small> JSON</small>}
          </span>
          <textarea
            ref={(area) => void (areas.current[index] = area)}
            class="code"
            spellcheck={false}
            autocapitalize="off"
            aria-invalid={problems[index] !== undefined}
            aria-describedby={problems[index] && problemId}
            value={text}
            onInput={(event) => {
              drafts.set(`${draft}/${name}`, event.currentTarget.value);
              setRefusal(undefined);
            }}
          />
        </label>
      ))}
    </Frame>
  );
}

/** A browser scrolls to the caret as a field takes the focus, and not when it already has it. */
function showPlace(area: HTMLTextAreaElement | null | undefined, offset = 0): void {
  area?.blur();
  area?.setSelectionRange(offset, offset);
  area?.focus();
}
