import { useState } from 'preact/hooks';
import { parseExactJson } from '../../../base/exact-json.js';
import { isRecord } from '../../../text/describe.js';
import { perform } from '../action.js';
import { ActionButton, SafeButton } from '../parts/arming.js';
import { Text } from '../parts/text.js';
import { moveTo } from '../route.js';

interface Named {
  kind: string;
  id: string;
}

function fieldsOf(text: string): Record<string, unknown> {
  const fields = parseExactJson(text.trim() || '{}');
  if (!isRecord(fields) || 'type' in fields)
    throw new Error('Give an object with no "type", such as {"sum": 5}.');
  return fields;
}

/** It is no form, since Enter after the type would send the event without its fields. */
export function SendEvent({ kind, id }: Named) {
  const [type, setType] = useState('');
  const [fields, setFields] = useState('');
  const [fault, setFault] = useState('');
  // Kept until the event is recorded or edited, so that a second tap, or a try after a lost answer, sends nothing more.
  const [key, setKey] = useState(newKey);
  const send = async () => {
    const event = { type: type.trim(), ...fieldsOf(fields) };
    const path = ['actors', kind, id, 'send'];
    const refusals = { ended: 'It has ended, and takes no more events.' };
    if (!(await perform({ path, body: { event, key }, confirmation: `Sent: ${event.type}`, refusals })))
      return;
    setType('');
    setFields('');
    setKey(newKey());
  };
  const press = () => {
    setFault('');
    send().catch((error: Error) => setFault(`Nothing was sent. ${error.message}`));
  };
  return (
    <details>
      <summary>Send an event</summary>
      <div class="steer" onInput={() => setKey(newKey())}>
        <label>
          Its type
          <input
            autocapitalize="off"
            autocomplete="off"
            value={type}
            onInput={(event) => setType(event.currentTarget.value)}
          />
        </label>
        <label>
          Its other fields, as JSON
          <textarea
            class="code"
            autocapitalize="off"
            spellcheck={false}
            placeholder="{}"
            value={fields}
            onInput={(event) => setFields(event.currentTarget.value)}
          />
        </label>
        {fault && (
          <p class="callout red" role="alert">
            <Text>{fault}</Text>
          </p>
        )}
        <SafeButton subject={`${kind}/${id}`} isOff={!type.trim()} onPress={press}>
          Send
        </SafeButton>
      </div>
    </details>
  );
}

/** `randomUUID` is missing over plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

export function DeleteActor({ kind, id }: Named) {
  const [isSure, setSure] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => currentTarget.open || setSure(false)}>
      <summary>Delete it</summary>
      <div class="steer">
        <p>This withdraws its prompts, stops its activities, and removes it with all that is below it.</p>
        <label class="tick">
          <input
            type="checkbox"
            checked={isSure}
            onChange={(event) => setSure(event.currentTarget.checked)}
          />
          I know that it cannot be undone
        </label>
        <ActionButton
          class="danger"
          act={{ path: ['actors', kind, id, 'delete'], confirmation: `Deleted: ${kind} ${id}` }}
          subject={String(isSure)}
          isOff={!isSure}
          onDone={() => moveTo('actors', kind)}
        >
          Delete for good
        </ActionButton>
      </div>
    </details>
  );
}
