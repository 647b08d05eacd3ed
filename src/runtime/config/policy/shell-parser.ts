export interface Word {
  /** With its quotes and escapes removed. */
  text: string;
  /** False if the shell would expand it, into any number of unknown words. */
  literal: boolean;
  /** All that the shell would expand in it is `*`, `?` or `[…]`, into the names of files. */
  isGlob?: true;
}

export interface ShellLine {
  /** Every simple command, those inside substitutions too, without its redirections. */
  commands: Word[][];
  /** What its redirections name. */
  redirections: { operator: string; target: Word }[];
  /** The line is nothing but words: it has no operator, redirection, comment or line break. */
  bare: boolean;
  /** It joins commands only with `;`, `&&`, `||`, `|` and line breaks, and every shell splits it alike. */
  isList: boolean;
  /** False if the shell might run something that `commands` lacks. */
  complete: boolean;
}

const NESTING_MAX = 16;

const BLANK = /(?:[ \t]|\\\n)+/y;
const COMMENT = /#[^\n]*/y;
const HERE_DOCUMENT = /\d*<<(?!<)/y;
const REDIRECTION = /&>>?|\d*(?:<<<|[<>]&|>[>|]|<>|[<>](?!\())/y;
const SEPARATOR = /&&|[;|\n()]|&(?!>)/y;
const UNQUOTED = /[^ \t\n;&|()<>'"\\$`]+/y;
const SINGLE_QUOTED = /'[^']*'/y;
const DOUBLE_QUOTE = /"/y;
const IN_DOUBLE_QUOTES = /[^"\\$`]+|\\(?![$`"\\\n])/y;
const ESCAPE = /\\./sy;
const SUBSTITUTION = /[$<>]\(/y;
const BACKTICKS = /`(?:[^`\\]|\\.)*`/sy;
const VARIABLE = /\$(?:\w+|\{[^{}'"\\$`]*\}|[@*#?$!-])/y;
const LONE_DOLLAR = /\$(?=[ "/)|]|$)/y;
const WORD_END = /(?![<>]\()(?=[ \t\n;&|()<>]|$)/y;

/** Globs, braces, `~` and zsh's `=program`. The tests `[` and `[[`, `{` and `{}` stand for themselves. */
const EXPANDS = /^(?!(?:\[\[?|\{\}?)$)(?:~|=[^=]|.*(?:[*?[{]|[=:]~))/s;

const EXPANDS_BEYOND_FILES = /^[~=]|\{|[=:]~/;

/**
 * Splits a POSIX or bash command line into simple commands, and says when it cannot.
 *
 * shell-quote cannot do this safely: it drops line breaks and unbalanced quotes without a sign,
 * takes the `#` in `a#b` for a comment, and does not see backticks or a substitution in quotes.
 */
export function readShellLine(text: string): ShellLine {
  const line: ShellLine = {
    commands: [],
    redirections: [],
    bare: !text.includes('\n'),
    isList: true,
    complete: !text.includes('\0'),
  };
  new Reader(text, line).readCommands(0);
  return line;
}

/** The words of a line that is one simple command, which the shell would run exactly as written. */
export function plainWords({ commands, bare, complete }: ShellLine): string[] | undefined {
  const [words] = commands;
  if (!bare || !complete || !words?.every((word) => word.literal)) return undefined;
  return words.map((word) => word.text);
}

export function isAssignment(text: string): boolean {
  return /^\w+\+?=/.test(text);
}

class Reader {
  readonly #text: string;
  readonly #line: ShellLine;
  #at = 0;

  constructor(text: string, line: ShellLine) {
    this.#text = text;
    this.#line = line;
  }

  /** Reads to the end of the text or, inside a substitution, to the parenthesis that closes it. */
  readCommands(depth: number, inParentheses = false): void {
    if (depth > NESTING_MAX) return this.#giveUp();
    let words: Word[] = [];
    let open = inParentheses ? 1 : 0;
    let redirecting: string | undefined;
    // To sh, `&>` ends the command, so a word after its target is another program.
    let hasEndedForSh = false;

    while (this.#at < this.#text.length) {
      if (this.#take(BLANK)) continue;
      const separator = this.#take(SEPARATOR);
      let redirection: string | undefined;
      if (separator || this.#take(COMMENT)) {
        this.#line.bare = false;
        if (redirecting || !separator || '&()'.includes(separator)) this.#line.isList = false;
        words = [];
        hasEndedForSh = false;
        redirecting = undefined;
        if (separator === '(') open += 1;
        if (separator === ')') open -= 1;
        if (inParentheses && open === 0) return;
      } else if (this.#take(HERE_DOCUMENT)) {
        this.#giveUp();
      } else if ((redirection = this.#take(REDIRECTION))) {
        this.#line.bare = false;
        // Like a here-document, it may be a script for `ssh` or `source`.
        if (redirection.endsWith('<<<')) this.#line.complete = false;
        if (redirecting) this.#line.isList = false;
        hasEndedForSh ||= redirection.startsWith('&');
        redirecting = redirection;
      } else {
        const word = this.#readWord(depth);
        if (hasEndedForSh && !redirecting) this.#line.isList = false;
        if (redirecting) this.#line.redirections.push({ operator: redirecting, target: word });
        else if (words.push(word) === 1) this.#line.commands.push(words);
        redirecting = undefined;
      }
    }
    if (redirecting) this.#line.isList = false;
    if (open !== 0) this.#giveUp();
  }

  #readWord(depth: number): Word {
    let text = '';
    let unquoted = '';
    let literal = true;
    let inQuotes = false;

    while (inQuotes ? this.#at < this.#text.length : this.#take(WORD_END) === undefined) {
      let part: string | undefined;
      if (this.#take(DOUBLE_QUOTE)) {
        inQuotes = !inQuotes;
      } else if ((part = this.#take(inQuotes ? IN_DOUBLE_QUOTES : UNQUOTED))) {
        text += part;
        unquoted += inQuotes ? '_' : part;
      } else if ((part = this.#take(SINGLE_QUOTED))) {
        text += part.slice(1, -1);
        unquoted += '_';
      } else if ((part = this.#take(ESCAPE))) {
        if (part === '\\\n') continue;
        text += part.slice(1);
        unquoted += '_';
      } else {
        text += this.#readExpansion(depth);
        literal = false;
      }
    }
    if (inQuotes) this.#giveUp();
    if (!literal || !EXPANDS.test(unquoted)) return { text, literal };
    return { text, literal: false, ...(!EXPANDS_BEYOND_FILES.test(unquoted) && { isGlob: true }) };
  }

  /** Returns the text that stands for the expansion in its word. */
  #readExpansion(depth: number): string {
    const variable = this.#take(VARIABLE) ?? this.#take(LONE_DOLLAR);
    if (variable) return variable;

    const backticks = this.#take(BACKTICKS);
    if (backticks) {
      const inner = backticks.slice(1, -1).replaceAll(/\\([$`\\])/g, '$1');
      new Reader(inner, this.#line).readCommands(depth + 1);
    } else if (this.#take(SUBSTITUTION)) {
      this.readCommands(depth + 1, true);
    } else {
      this.#giveUp();
    }
    return '$_';
  }

  #take(token: RegExp): string | undefined {
    token.lastIndex = this.#at;
    const taken = token.exec(this.#text)?.[0];
    this.#at += taken?.length ?? 0;
    return taken;
  }

  /** Past this point, quoted text and commands can no longer be told apart. */
  #giveUp(): void {
    this.#line.complete = false;
    this.#at = this.#text.length;
  }
}
