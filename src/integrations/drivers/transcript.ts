import { stripVTControlCharacters } from 'node:util';
import { visibleText } from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import { maskSecrets } from '../../text/mask-secrets.js';
import { textIn, type AgentCall } from '../coding-agents/events.js';

const WORDS = { lines: 200, characters: 16_000 };
const GLIMPSE = { lines: 8, characters: 800 };
const MESSAGE = { lines: 40, characters: 4000 };
const MARGIN = '00:00:00  '.length + 'calls  '.length;

/** The fields that say best what a call is about. */
const SUBJECTS = ['command', 'file_path', 'filePath', 'pattern', 'path', 'url', 'query', 'title'];

/** An attempt's log, for a human to read. The agent's text stays right of the margin, so it cannot pass for an entry. */
export class Transcript {
  /** What the agent last said. */
  lastWords: string | undefined;
  readonly #write: (text: string) => void;
  readonly #onResponse: () => void;

  /** `onResponse` hears of each sign that the model has had its message. */
  constructor(write: (text: string) => void, onResponse: () => void) {
    this.#write = write;
    this.#onResponse = onResponse;
  }

  told(message: string): void {
    this.#add('told', message, MESSAGE);
  }

  said(text: string): void {
    if (!text.trim()) return;
    this.lastWords = excerpt(text.trim(), WORDS.characters);
    this.#add('says', text, WORDS);
    this.#onResponse();
  }

  called({ tool, input }: AgentCall): void {
    const subject = SUBJECTS.map((name) => textIn([input[name]].flat().join(' '))).find(Boolean);
    const shown = subject ?? (Object.keys(input).length > 0 ? JSON.stringify(input) : '');
    this.#add('calls', shown ? `${tool}: ${shown}` : tool, GLIMPSE);
    this.#onResponse();
  }

  got(output: string, { failed }: { failed: boolean }): void {
    if (failed || output.trim()) this.#add(failed ? 'fails' : 'gets', output, GLIMPSE);
  }

  /** In handraise's own voice. */
  note(text: string): void {
    this.#add('note', text, MESSAGE);
  }

  #add(label: string, text: string, most: typeof WORDS): void {
    const whole = text.trim();
    const lines = maskSecrets(stripVTControlCharacters(whole.slice(0, most.characters))).split(/\r?\n/);
    const isCut = whole.length > most.characters || lines.length > most.lines;
    const shown = [...lines.slice(0, most.lines), ...(isCut ? ['… (cut short)'] : [])].map(visibleText);
    const start = `${new Date().toTimeString().slice(0, 8)}  ${label}`;
    const rows = shown.map((line, index) => ((index === 0 ? start : '').padEnd(MARGIN) + line).trimEnd());
    this.#write(`${rows.join('\n')}\n`);
  }
}
