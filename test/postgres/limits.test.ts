import { describe, expect, onTestFinished, test } from 'vitest';
import { testLimits } from '../limits/contract.js';
import { openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore, serverUrl, sql, uniqueName, urlWith } from './support.js';

describe.skipIf(hasNoServer)('the limits', () => {
  testLimits(() => scratchStore().url);

  test('a session has 10,000 pending prompts, and room for another once one is answered', async () => {
    const { hr, session } = await openRuntime({ store: scratchStore().url });
    const ask = (key) => session.raise({ title: 'Go?', key });
    const [{ id }] = await Promise.all(Array.from({ length: 10_000 }, (_, key) => ask(key)));
    await expect(ask('more')).rejects.toMatchObject({ code: 'limit_exceeded' });
    expect(await ask(0)).toMatchObject({ id });
    await hr.prompts.deny(id);
    expect(await hr.prompts.get((await ask('more')).id)).toMatchObject({ state: 'pending' });
  });

  test('a namespace has 50 characters, and no more', async () => {
    const namespace = uniqueName().padEnd(50, '-');
    onTestFinished(() => sql(`DROP SCHEMA IF EXISTS "handraise_${namespace}" CASCADE`));
    const openIn = (name) => openRuntime({ store: urlWith(serverUrl, { namespace: name }) });
    await expect(openIn(`${namespace}-`)).rejects.toMatchObject({ code: 'invalid_argument' });
    const { hr, session } = await openIn(namespace);
    expect(await hr.prompts.deny((await session.raise({ title: 'Go?' })).id)).toEqual({ status: 'recorded' });
  });
});
