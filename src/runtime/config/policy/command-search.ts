import { programName, type Command, type Part } from './command.js';
import { anyOf, type Match } from './match.js';
import { ANY_PATH, dashlessOptions, lastNameOf, spellingsOf, wantedBy, type Spellings } from './spellings.js';

/** A deny's or an ask's `command`, read once. */
export interface WantedCommand {
  program: string;
  wanted: Spellings[];
}

interface IndexedPart {
  /** The first position at which each program may run. */
  starts: Map<string, number>;
  /** The last position at which each key is sure, or -1 if it is only possible. */
  keys: Map<string, number>;
}

export const PIECE_ENDS = /[\s;&|()<>[\],'"`=!]+/;

const programKey = (program: string) => `program ${program}`;
const keysOf = ({ sure, possible }: Spellings) => [...sure, ...possible];
const sizeOf = (lists: unknown[][]) => lists.reduce((size, list) => size + list.length, 0);

export function wantedCommand([name = '', ...words]: string[]): WantedCommand {
  const program = programName(name);
  const [first = '', ...rest] = words;
  const options = dashlessOptions(program, first).flatMap(wantedBy);
  if (options.length === 0) return { program, wanted: words.flatMap(wantedBy) };
  const { sure } = spellingsOf(first);
  const written = options.map((option) => ({ sure, possible: keysOf(option) }));
  return { program, wanted: [...written, ...rest.flatMap(wantedBy)] };
}

/** An index of a command's words, so that each rule looks only at the parts that have its rarest word. */
export class CommandSearch {
  readonly #partsByKey = new Map<string, IndexedPart[]>();
  /** The files that the line redirects and the folders that it enters, which any of its parts may use. */
  readonly #surroundings = new Set<string>();
  /** The programs that are named before a word whose value is unknown. */
  readonly #openEnded = new Set<string>();
  #mayRunAnything: boolean;

  constructor({ parts, redirections, complete }: Command) {
    this.#mayRunAnything = !complete;
    for (const part of parts) this.#add(part);
    for (const { operator, target } of redirections) {
      this.#surround(target.text);
      if (operator.includes('<') && !target.literal) this.#surroundings.add(ANY_PATH);
    }
  }

  /** Whether some part runs the program, with the other words in any order and in any spelling. */
  runs(command: WantedCommand): Match {
    const isInDoubt = this.#mayRunAnything || this.#openEnded.has(command.program);
    return anyOf([isInDoubt ? 'maybe' : 'no', this.shows(command)]);
  }

  /** As `runs`, by the words that could be read, whatever the rest of the line may hide. */
  shows({ program, wanted }: WantedCommand): Match {
    const needed = [[programKey(program)]].concat(
      wanted.map(keysOf).filter((keys) => !keys.some((key) => this.#surroundings.has(key))),
    );
    const candidates = needed
      .map((keys) => keys.map((key) => this.#partsByKey.get(key) ?? []))
      .reduce((fewest, lists) => (sizeOf(lists) < sizeOf(fewest) ? lists : fewest));

    const runsIn = ({ starts, keys }: IndexedPart): Match => {
      if (!needed.every((some) => some.some((key) => keys.has(key)))) return 'no';
      // As arguments of `ssh` or `python -c` the words would run, and as those of `echo` they would not.
      const start = starts.get(program);
      if (start === undefined) return 'maybe';
      return wanted.every(({ sure }) => sure.some((key) => (keys.get(key) ?? -1) > start)) ? 'yes' : 'maybe';
    };
    return anyOf(candidates.map((parts) => anyOf(parts.map(runsIn))));
  }

  #add({ words, starts }: Part): void {
    const part: IndexedPart = { starts: new Map(), keys: new Map() };
    const note = (key: string, position = -1) => {
      const known = part.keys.get(key);
      part.keys.set(key, Math.max(position, known ?? -1));
      if (known !== undefined) return;
      const others = this.#partsByKey.get(key);
      if (others) others.push(part);
      else this.#partsByKey.set(key, [part]);
    };

    const lastUnknown = words.findLastIndex(({ literal }) => !literal);
    words.forEach(({ text }, position) => {
      const { sure, possible } = spellingsOf(text);
      for (const key of sure) note(key, position);
      for (const key of [programKey(programName(text)), ...possible]) note(key);
      for (const key of dashlessOptions(programName(words[position - 1]?.text ?? ''), text)) note(key);
      for (const piece of PIECE_ENDS.test(text) ? new Set(text.split(PIECE_ENDS)) : [])
        for (const key of [programKey(programName(piece)), ...keysOf(spellingsOf(piece))]) note(key);
      if (position <= lastUnknown) this.#openEnded.add(programName(text));
    });
    for (const position of starts.toReversed()) {
      if (!words[position]?.literal) this.#mayRunAnything = true;
      part.starts.set(programName(words[position]?.text ?? ''), position);
    }
    if (part.starts.has('cd') || part.starts.has('pushd')) this.#surround(words.at(-1)?.text ?? '');
  }

  #surround(path: string): void {
    for (const key of lastNameOf(path)) this.#surroundings.add(key);
  }
}
