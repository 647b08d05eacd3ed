const quote = (word: string) =>
  /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** A line that any `sh` runs as exactly these words. It is for running: hidden characters stay hidden. */
export const shLine = (words: readonly string[]): string => words.map(quote).join(' ');
