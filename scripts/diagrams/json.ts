import { literalsIn, referenceTo } from '../../src/charts/reference.js';

/** The machine's config without its code, which is the form that Stately's editor imports. */
export function toJson(config: object): string {
  const data = { ...config, context: undefined, options: undefined };
  return `${JSON.stringify(data, withoutCode, 2)}\n`;
}

function withoutCode(key: string, value: unknown): unknown {
  if (typeof value !== 'function') return value;
  return key === 'params' ? literalsIn(value.toString()) : referenceTo(value).type;
}
