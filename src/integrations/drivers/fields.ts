// Reads an agent's messages. Their shapes change with each release, so what is missing or odd counts as absent.
import { isRecord } from '../../text/describe.js';
import { textIn, type Fields } from '../coding-agents/events.js';

export const fieldsIn = (value: unknown): Fields => (isRecord(value) ? value : {});

export const listIn = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isRecord) : []);

export const amountIn = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;

/** Nothing if none of them is an amount. */
export function sumOf(...values: unknown[]): number | undefined {
  const amounts = values.flatMap((value) => amountIn(value) ?? []);
  return amounts.length > 0 ? amounts.reduce((sum, amount) => sum + amount) : undefined;
}

/** Of text, or of a list of blocks that have some. */
export const textOfBlocks = (content: unknown): string =>
  textIn(content) ??
  listIn(content)
    .flatMap((block) => textIn(block.text) ?? textIn(fieldsIn(block.content).text) ?? [])
    .join('\n');
