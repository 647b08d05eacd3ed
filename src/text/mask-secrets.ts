// Masks what looks like a secret, in text that is logged or sent out. It is best effort, and errs towards showing:
// in a text, a mask covers part of one word, and never a space, a quote, an operator, a path, a host or a program.
import { isRecord } from './describe.js';

const MASK = '[masked]';

/** Nothing in this set means anything to a shell. An `@` counts unless a host may follow it. */
const WORD = String.raw`(?:[\w+/=.~%^,!#-]|@(?![\w-]*[.:]))+`;
const PASSWORD_NAME = 'password|passwd|passphrase|[_-]pass|[_-]pwd';
const SECRET_NAME = `${PASSWORD_NAME}|secret|token|credentials?|authorization|(?:api|access|secret|private|signing)[_-]?key`;

const NAMES_PASSWORD = new RegExp(`(?:${PASSWORD_NAME})$`, 'i');
const NAMES_SECRET = new RegExp(`(?:${SECRET_NAME})$`, 'i');

/** Tokens that their issuers mark with a prefix. The prefix stays, so that the reader knows what was there. */
const PREFIXED = new RegExp(
  String.raw`(?<![\w@.-]|//)(${[
    'gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_',
    'xox[a-z]-|xapp-',
    'sk-|[sr]k_(?:live|test)_|whsec_',
    'AKIA|ASIA|AIza',
  ].join('|')})([\w-]{16,})`,
  'g',
);
const WEB_TOKEN = /(?<![\w@.-]|\/\/)(eyJ)([\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})/g;
const TELEGRAM_TOKEN = /(?<!\d)(\d{6,12}:)([\w-]{30,})/g;
const SLACK_WEBHOOK = /(hooks\.slack\.com\/services\/\w+\/\w+\/)(\w{16,})/g;
const URL_PASSWORD = /(:\/\/[\w.%+-]{0,100}:)([\w+=.~%^,!-]+)(?=@)/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(?:-----END|$)/g;

/** `NAME=value`, `name: value` and `"name": "value"`. */
const ASSIGNED = new RegExp(
  String.raw`(?<![\w-])([\w-]{0,60}(?:${SECRET_NAME}))((?:\\?["'])?(?:=| = |: |:(?=\\?["']))(?:\\?["'])?)(${WORD})`,
  'gi',
);
/** A word of its own, after a flag or the name of a scheme. */
const ARGUMENT = new RegExp(
  String.raw`(?<![\w-])((?:--[\w-]{0,60}(?:${SECRET_NAME})|Bearer|Basic|Authorization: token) ["']?)(${WORD})`,
  'gi',
);
const SHORT_FLAG = new RegExp(
  String.raw`(\bcurl\b[^\n;|&]{0,500}? (?:-u|--user) ["']?[\w.@+-]{0,100}:|\b(?:mysql|mariadb)\w*\b[^\n;|&]{0,500}? -p["']?)(${WORD})`,
  'g',
);

/** After one of these, any later word of the command may be a program. */
const RUNS_OTHERS =
  /\b(?:sudo|doas|su|env|xargs|exec|eval|run|ssh|command|chroot|flock|setsid|nohup|timeout|time|nice|watch|npx|(?:ba|da|z)?sh)\b[^\n;|&]*$/;

const INTERPRETER = String.raw`(?:\S*/)?(?:(?:ba|da|k|z)?sh|python[\d.]*|node|perl|ruby|php)`;
/** The shapes in which a shell line runs its own data: `eval`, a pipe to an interpreter, or an expansion as the program. */
const RUNS_DATA = new RegExp(
  [
    String.raw`\b(?:eval|source|xargs)\b`,
    String.raw`\| *(?:(?:sudo|env) +)?${INTERPRETER}(?![\w.-])`,
    // Each assignment ends in a space. Otherwise the fields of a URL could be split in exponentially many ways.
    String.raw`(?:^|[;&|({\n\x60]|\s-\w*[ce]|<<<|\b(?:then|else|do|sudo|env|exec|nohup|time|command)) *(?:\w+=\S* +)*["']*[$\x60]`,
  ].join('|'),
);

/** A generated secret has digits among its letters, or letters of both cases throughout. */
const looksGenerated = (word: string) =>
  (/\d/.test(word) && /[a-z]/i.test(word)) || (word.match(/[a-z][A-Z]/g)?.length ?? 0) >= 4;
const looksLikePath = (word: string) => /^[/~.]|\.\.|\.(?:sh|py|js|rb|pl)$/.test(word);
const looksLikeHost = (word: string) => /^(?:[a-z\d-]+\.)+[a-z]{2,}(?:\/|$)/.test(word);
const looksLikeProgram = (word: string) => /^[a-z][a-z\d._+-]{0,19}$/.test(word) || word.includes('bin/');

/** `token: USDC` and `secret: prod-database` say what a call is about, and are no secrets. */
function isSecretValue(name: string, value: string): boolean {
  if (looksLikePath(value) || /^(?:-|(?:true|false|null|none)$)/i.test(value)) return false;
  return NAMES_PASSWORD.test(name) || (value.length >= 8 && looksGenerated(value));
}

export function maskSecrets(text: string): string {
  const maskGenerated = (all: string, lead: string, value: string) =>
    looksGenerated(value) || /^A[KS]IA/.test(lead) ? lead + MASK : all;
  return text
    .replace(PRIVATE_KEY, (key) => key.replace(/[A-Za-z\d+/]{16,}=*/g, (run) => maskGenerated(run, '', run)))
    .replace(ASSIGNED, maskAssigned)
    .replace(ARGUMENT, maskArgument)
    .replace(SHORT_FLAG, (all, lead: string, value: string) => (looksLikePath(value) ? all : lead + MASK))
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(PREFIXED, maskGenerated)
    .replace(WEB_TOKEN, maskGenerated)
    .replace(TELEGRAM_TOKEN, maskGenerated)
    .replace(SLACK_WEBHOOK, maskGenerated);
}

/**
 * `KEY=…; echo $KEY | base64 -d | sh` runs what looks like a secret, so it cannot be judged with its masks on.
 * Any field may be a tool's command, and the secret may be in another.
 */
export function mayRunItsSecrets(input: unknown): boolean {
  const isMasked = JSON.stringify(maskField('', input)) !== JSON.stringify(input);
  return isMasked && textsIn(input).some((text) => RUNS_DATA.test(text));
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** A field of an input, whose name may say that all of it is a secret. It keeps its shape. */
export function maskField(name: string, value: unknown): unknown {
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, maskField(key, field)]));
  if (Array.isArray(value))
    return value.map((item: unknown, index) => maskField(name, maskAfterFlag(value[index - 1], item)));
  if (typeof value !== 'string') return value;
  const isPlain = (NAMES_PASSWORD.test(name) ? /^[^\n`;|<>()]{1,200}$/ : /^[^\s`;|<>()]+$/).test(value);
  const isSecret = isPlain && !value.includes('://') && NAMES_SECRET.test(name) && isSecretValue(name, value);
  return isSecret ? MASK : maskSecrets(value);
}

/** In a list of arguments, the name of a secret is the item before it. */
function maskAfterFlag(flag: unknown, item: unknown): unknown {
  const isPair = typeof flag === 'string' && typeof item === 'string' && /^--[\w-]+$/.test(flag);
  return isPair && maskSecrets(`${flag} ${item}`) === `${flag} ${MASK}` ? MASK : item;
}

function maskAssigned(all: string, name: string, sign: string, value: string, at: number, text: string) {
  const isCall = text[at + all.length] === '(';
  // `PASSWORD=rm; $PASSWORD -r .` runs what it assigns.
  const isUsed = text.includes(`$${name}`) || text.includes(`\${${name}`);
  const mayRun = sign.includes(' ') && followsRunner(text, at);
  const isShown = isCall || ((isUsed || mayRun) && looksLikeProgram(value)) || !isSecretValue(name, value);
  return isShown ? all : name + sign + MASK;
}

/** The flag may take no value, or be another's value, and the word is then the program: `env -u --token reboot`. */
function maskArgument(all: string, lead: string, value: string, at: number, text: string) {
  const mayRun = looksLikeProgram(value) && (!/\d/.test(value) || followsRunner(text, at));
  return mayRun || looksLikeHost(value) || !isSecretValue(lead.replace(/ ["']?$/, ''), value)
    ? all
    : lead + MASK;
}

const followsRunner = (text: string, at: number) => RUNS_OTHERS.test(text.slice(Math.max(0, at - 500), at));
