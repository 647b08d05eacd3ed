import type { AnyStateMachine } from 'xstate';
import { literalsIn, referenceTo } from './chart-reference.js';

const NO_PART_OF_THE_CHART = { context: undefined, options: undefined, types: undefined, schemas: undefined };

/** The machine's config without its code. Stately's editor imports it, and `createMachine` takes it. */
export function configJson({ config }: AnyStateMachine): string {
  return `${JSON.stringify({ ...config, ...NO_PART_OF_THE_CHART }, withoutCode, 2)}\n`;
}

function withoutCode(key: string, value: unknown): unknown {
  // Logic that is given inline has no name.
  if (key === 'src' && typeof value === 'object') return 'inline';
  if (typeof value !== 'function') return value;
  return key === 'params' ? literalsIn(value.toString()) : referenceTo(value).type;
}
