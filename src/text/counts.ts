/** A number with its noun, as in `1 task` or `1,200 tasks`. */
export const counted = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? noun : nouns}`;

/** As in `1200 tasks`, for the lines that the command line has always written so. */
export const countedInDigits = (count: number, noun: string): string =>
  counted(count, noun).replaceAll(',', '');
