import { createInterface, emitKeypressEvents, type Key as Keypress } from 'node:readline';
import { PassThrough } from 'node:stream';

/** How long a lone Escape may still turn out to be the start of an arrow key. */
const ESCAPE_MS = 50;

export interface Key {
  /** The character itself, or a name such as `up`, `return` or `ctrl+c`. */
  name: string;
  /** What it types, if anything. */
  text?: string;
  pasted?: boolean;
}

/** Returns the way to stop reading. */
export function readKeys(input: NodeJS.ReadableStream, onKey: (key: Key) => void): () => void {
  let isInPaste = false;
  let burst: Key[] = [];

  const flush = () => {
    const keys = burst;
    burst = [];
    // Not every terminal brackets a paste, but no hand presses different keys within one read.
    const isPaste = keys.some(({ name }) => name !== keys[0]?.name);
    for (const key of keys) {
      const endsLine = key === keys.at(-1) && key.name === 'return';
      onKey(isPaste && !endsLine ? { ...key, pasted: true } : key);
    }
  };
  const onKeypress = (text: string | undefined, press: Keypress) => {
    if (press.name === 'paste-start' || press.name === 'paste-end') isInPaste = press.name === 'paste-start';
    else if (burst.push({ ...toKey(text, press), pasted: isInPaste }) === 1) queueMicrotask(flush);
  };

  // An interface is the only way to give Node's decoder a timeout.
  emitKeypressEvents(input, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS }));
  input.on('keypress', onKeypress);
  return () => input.off('keypress', onKeypress).pause();
}

function toKey(text: string | undefined, { name = '', ctrl, meta }: Keypress): Key {
  if (ctrl) return { name: `ctrl+${name}` };
  if (meta && name !== 'escape') return { name: `meta+${name}` };
  if (text && !/\p{Control}/u.test(text)) return { name: text, text };
  return { name: name === 'enter' ? 'return' : name };
}
