import { firstValueFrom, filter, from, lastValueFrom, toArray } from 'rxjs';
import { onTestFinished } from 'vitest';
import { open } from '../../src/index.js';
import { scratchFolder } from './scratch.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';

/** A runtime on a real store in a scratch folder, with a virtual clock. `another()` opens a second on the same. */
export async function openRuntime({ home = scratchFolder(), clock = virtualClock(), ...options } = {}) {
  const warnings = [];
  const hr = await open({ home, clock, onWarning: (warning) => warnings.push(warning), ...options });
  onTestFinished(() => hr.close());
  const another = (overrides = {}) => openRuntime({ home, clock, ...options, ...overrides });
  return { hr, session: hr.session('agent'), clock, home, warnings, another };
}

/** The first journal event, past or to come, that has these fields. */
export function eventWith(hr, fields, after = 0) {
  const matches = (event) => Object.entries(fields).every(([name, value]) => event[name] === value);
  return firstValueFrom(hr.events({ after }).pipe(filter(matches)));
}

export const history = (hr, only = {}) => lastValueFrom(hr.events({ ...only, live: false }).pipe(toArray()));

export const auditOf = (hr, only) => lastValueFrom(from(hr.audit(only)).pipe(toArray()));

/** A promise that the test settles. */
export function deferred() {
  let resolve, reject;
  const promise = new Promise((...settlers) => ([resolve, reject] = settlers));
  return { promise, resolve, reject };
}

/** Starts a request, and returns once its prompt is open. `start` gets the `onOpen` to pass. */
export async function opened(start) {
  const prompt = deferred();
  const outcome = start(prompt.resolve);
  const ended = outcome.then((early) =>
    Promise.reject(new Error(`No prompt opened: ${JSON.stringify(early)}`)),
  );
  const { id } = await Promise.race([prompt.promise, ended]);
  return { id, outcome };
}
