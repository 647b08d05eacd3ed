import { expect, onTestFinished, test } from 'vitest';
import * as other from '../../dist/index.js';
import { createClient } from '../../src/client/index.js';
import { currentCall, HandraiseError } from '../../src/index.js';
import { GaveUp } from '../../src/runtime/engine/stall.js';
import { scratchFolder } from '../support/scratch.js';
import { mounted } from './mounted.js';

// The source and the build are two copies of the package, as are a Next.js app's instrumentation and its routes.
async function runtime(options) {
  const hr = await other.open({ home: scratchFolder(), ...options });
  onTestFinished(() => hr.close());
  return { hr };
}

test("a handler serves another copy's runtime, with its errors", async () => {
  const { send, ask } = await mounted({ runtime });
  const { id } = await ask('acme/chat', 'Refund?');
  const client = createClient({
    url: '/approvals',
    fetch: (url, init) => send(url, { ...init, headers: {} }),
  });
  const inbox = client.liveInbox();
  await new Promise((resolve) => onTestFinished(inbox.subscribe(resolve)));
  expect(inbox.getSnapshot()).toMatchObject({ status: 'live', items: [{ id }] });
  await expect(client.prompts.list({ no: 1 })).rejects.toMatchObject({ code: 'invalid_argument' });
  expect(await client.prompts.approve(id)).toEqual({ status: 'recorded' });
});

test("`currentCall` and `instanceof` work with another copy's runtime", async () => {
  const { hr } = await runtime({ config: { rules: [{ allow: 'pay' }] } });
  const outcome = await hr.session('s').guard({ tool: 'pay', key: 'k' }, () => currentCall().id);
  expect(outcome).toMatchObject({ status: 'succeeded', value: outcome.id });

  const error = await hr.inbox({ no: 1 }).catch((thrown) => thrown);
  expect(other.HandraiseError).not.toBe(HandraiseError);
  expect([error instanceof HandraiseError, error instanceof GaveUp]).toEqual([true, false]);
  expect([new Error(), null, 'text'].filter((value) => value instanceof HandraiseError)).toEqual([]);
});
