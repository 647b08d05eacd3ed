import * as z from 'zod';
import { locate } from './adapters/location.js';
import type { OpenOptions } from './open.js';
import { parseArgument } from './runtime/arguments.js';
import type { Diagnosis } from './runtime/data/checkup.js';

export type DoctorOptions = Pick<OpenOptions, 'home' | 'store'>;

const doctorOptions = z.strictObject({
  home: z.string().min(1).optional(),
  store: z.string().min(1).optional(),
});

/** Checks the config, the store and the owners. It works where `open` fails, makes no store, and changes no actor. */
export async function doctor(options: DoctorOptions = {}): Promise<Diagnosis> {
  const location = locate(parseArgument(doctorOptions, options, 'options'));
  return (await import('./adapters/examine.js')).examine(location);
}
