import { filter, firstValueFrom, skip } from 'rxjs';
import { openRuntime } from '../../support/runtime.js';

/** A store with a human at it. `prompt(n)` waits for the nth prompt, from 0, that needs them. */
export async function openDesk(options) {
  const runtime = await openRuntime(options);
  const { hr } = runtime;
  const raised = hr
    .events({ after: 0 })
    .pipe(filter(({ to, event }) => event === 'raise' && to === 'pending'));
  return {
    ...runtime,
    prompt: async (n = 0) => (await firstValueFrom(raised.pipe(skip(n)))).id,
    states: async () => (await hr.prompts.list()).map(({ state }) => state),
  };
}
