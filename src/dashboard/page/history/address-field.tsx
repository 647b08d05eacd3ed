import { useEffect, useRef, useState } from 'preact/hooks';
import { useValue } from '../live/store.js';
import { query, setQuery } from '../route.js';

const TYPING_MS = 150;
/** As many as the server takes of a search. */
const MOST_TYPED = 1000;

interface FieldProps {
  name: string;
  type?: 'text' | 'search' | 'date';
  /** For a field that lies in no label. */
  label?: string;
  placeholder?: string;
  /** The id of its suggestions. */
  list?: string;
}

/** A field whose value is a parameter of the address. All that is typed in one visit to it is one step for Back. */
export function AddressField({ name, type = 'text', label, ...attributes }: FieldProps) {
  const inAddress = useValue(query)[name] ?? '';
  /** What has been typed, until the address has it. */
  const [typed, setTyped] = useState<string>();
  /** The address that this field last made. */
  const own = useRef<string | undefined>(undefined);

  function commit() {
    if (typed === undefined) return;
    if (own.current !== location.hash && typed !== inAddress) history.pushState(null, '', location.hash);
    setQuery({ [name]: typed });
    own.current = location.hash;
    setTyped(undefined);
  }

  useEffect(() => {
    const timer = setTimeout(commit, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const endStep = () => {
    commit();
    own.current = undefined;
  };
  return (
    <input
      {...attributes}
      name={name}
      type={type}
      aria-label={label}
      maxLength={MOST_TYPED}
      value={typed ?? inAddress}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onKeyDown={({ key }) => key === 'Enter' && endStep()}
      onBlur={endStep}
    />
  );
}
