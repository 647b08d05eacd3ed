// The viewer is another site's code. The runtime has hidden its own tokens, and these hide those of a user's machine.

const HIDDEN = 'hidden';

const NAMES =
  'token|secret|passw(?:or)?d|passphrase|(?:api|access|private|signing)[-_ ]?key|authorization|cookie|credential';
const SECRET_NAME = new RegExp(`${NAMES}|^(?:x-)?(?:auth|pass|pwd|jwt|bearer)$`, 'i');
/** As in a header, a query, a command line or an error's message. A bare value runs to the end of its line. */
const NAMED_VALUE = new RegExp(
  `((?:${NAMES})[\\w-]{0,40}["']?[ \\t]{0,8}[:=][ \\t]{0,8}|--[\\w-]{0,40}(?:${NAMES})[\\w-]{0,40} )(?:"[^"]*"|'[^']*'|[^\\r\\n&]+)`,
  'gi',
);
const BEARER = /\b(bearer )[\w.~+/=-]{8,}/gi;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)[^\s/]{1,1024}@/g;

const isSecretName = (name: unknown) => typeof name === 'string' && SECRET_NAME.test(name);

/** A count of tokens is no secret, and a password that is a number is one. */
function isSecret(name: string, value: unknown): boolean {
  if (value === null || typeof value === 'boolean' || !isSecretName(name)) return false;
  return typeof value !== 'number' || !/token/i.test(name);
}

/** A copy of a JSON value, with whatever is named as a credential hidden, at any depth. */
export function withoutCredentials(value: unknown): unknown {
  if (typeof value === 'string') return textWithout(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    // Such as a header's name and value, or a flag and its argument.
    const isValue = (index: number) =>
      isSecretName(value[index - 1]) && /^[\w-]+$/.test(String(value[index - 1]));
    return value.map((item, index) => (isValue(index) ? HIDDEN : withoutCredentials(item)));
  }
  const fields = Object.entries(value);
  const isPair = fields.some(([name, field]) => /^(name|key)$/i.test(name) && isSecretName(field));
  const isHidden = (name: string, field: unknown) =>
    isSecret(name, field) || (isPair && /^value$/i.test(name));
  return Object.fromEntries(
    fields.map(([name, field]) => [name, isHidden(name, field) ? HIDDEN : withoutCredentials(field)]),
  );
}

function textWithout(text: string): string {
  try {
    // Such as a request's body, or a listener's mail.
    if (/^\s*[[{]/.test(text)) return JSON.stringify(withoutCredentials(JSON.parse(text)));
  } catch (error) {
    // It is nested too deeply to be searched.
    if (error instanceof RangeError) return HIDDEN;
  }
  return text
    .replace(NAMED_VALUE, `$1${HIDDEN}`)
    .replace(BEARER, `$1${HIDDEN}`)
    .replace(URL_PASSWORD, `$1${HIDDEN}@`);
}

const DATA_IN_CHART = new Set(['input', 'output', 'params', 'meta']);
const NAMES_IN_CHART = new Set(['states', 'on', 'after']);

/** Only a chart's data is searched, since a state or an event may well be called `password`. */
export function chartWithoutCredentials(part: unknown, hasUsersNames = false): unknown {
  if (typeof part !== 'object' || part === null) return part;
  if (Array.isArray(part)) return part.map((item) => chartWithoutCredentials(item));
  const searched = (name: string, field: unknown) => {
    if (hasUsersNames) return chartWithoutCredentials(field);
    return DATA_IN_CHART.has(name)
      ? withoutCredentials(field)
      : chartWithoutCredentials(field, NAMES_IN_CHART.has(name));
  };
  return Object.fromEntries(Object.entries(part).map(([name, field]) => [name, searched(name, field)]));
}
