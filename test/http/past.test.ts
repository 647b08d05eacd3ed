import { expect, test } from 'vitest';
import { mounted } from './mounted.js';

test("to a tenant, another's past and the host's tasks look like what never was", async () => {
  const { hr, send, ask } = await mounted();
  const denied = async (session) => {
    const { id } = await ask(session, `Refund for ${session}`);
    await hr.prompts.deny(id);
    return id;
  };
  const [own, other, hosts] = [await denied('acme/1'), await denied('globex/1'), await denied('host')];
  const task = await hr.board().add({ title: 'Refund everybody' });
  await hr.board().block(task.id, { reason: 'Wait.' });
  await hr.board().unblock(task.id);
  const get = async (path) => {
    const response = await send(`/api/view/${path}`);
    return { status: response.status, body: await response.json() };
  };

  expect((await get('past?words=refund')).body).toEqual({ items: [expect.objectContaining({ id: own })] });
  expect(await get(`ended?id=${own}`)).toMatchObject({ status: 200, body: { title: 'Refund for acme/1' } });
  const neverWas = await get('ended?id=nothing');
  expect(neverWas.status).toBe(404);
  for (const id of [other, hosts, task.id]) {
    expect(await get(`ended?id=${id}`)).toEqual(neverWas);
    expect((await get(`past?words=${id}`)).body).toEqual({ items: [] });
  }
  expect((await get('past?session=globex/1')).body).toEqual({ items: [] });
  expect((await get('tasks?words=refund')).status).toBe(403);
  expect((await get('frame')).body).toEqual({ inUse: ['history'], isAway: false });
});
