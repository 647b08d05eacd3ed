import { expect, test } from 'vitest';
import { freePort } from '../../scripts/free-port.js';
import { inChromium } from '../dashboard/browser.js';
import { deploy, instanceWith } from './deployment.js';
import { approver, customer, postAsAda } from './people.js';

inChromium(() => {
  test('a refund waits through a chat and a kill of both instances, is paid once, and appears by itself', async () => {
    const app = await deploy();
    const ada = await customer(app, 'Ada');
    await ada.says('Please refund the espresso machine.');
    await ada.hears('I have asked our team');
    await ada.says('Is there any news?');
    await ada.hears('You will see it here the moment it is.');
    await expect.poll(ada.cards).toEqual(['Waiting for approval €640 Espresso machine · order 1043']);
    // The reply has been stored once the page lets her write again.
    await ada.page.getByRole('button', { name: /teapot/, disabled: false }).waitFor();

    const requests = new Set();
    ada.page.on('request', (request) => requests.add(new URL(request.url()).pathname));
    await Promise.all(app.instances.map((instance) => instance.signal('SIGKILL')));
    await ada.page.waitForResponse((response) => response.status() === 502);
    await Promise.all(app.instances.map((instance) => instance.start()));

    const [fay, gus] = await Promise.all([approver(app, 'Fay'), approver(app, 'Gus')]);
    await fay.presses('Approve');
    await gus.sees('1 of 2 approvals from finance');
    expect(app.provider.payments).toEqual([]);
    await gus.presses('Approve');

    await expect
      .poll(ada.cards)
      .toEqual([
        'No longer waiting €640 Espresso machine · order 1043',
        'Refunded €640 Espresso machine · order 1043 · RF-1',
      ]);
    expect([...requests]).toEqual(['/api/chat/live']);
    expect(app.modelCalls('')).toBe(2);

    await ada.says('Any news now?');
    await ada.hears('Your last refund was paid.');
    expect(app.provider.payments).toMatchObject([{ order: 1043, euros: 640, key: expect.any(String) }]);
    expect(await app.states()).toEqual(['succeeded']);
  });

  test('each tier goes to its own approvers, and a tenant sees only its own', async () => {
    const app = await deploy();
    const [ada, ben] = await Promise.all([customer(app, 'Ada'), customer(app, 'Ben')]);
    const [sam, joe] = await Promise.all([approver(app, 'Sam'), approver(app, 'Joe')]);
    await ada.says('Refund order 1041.');
    await ada.hears('That is refunded.');
    await ada.says('Refund order 1043.');
    await ada.says('Refund order 1042.');
    await ben.says('Refund €20 of order 1042.');
    await ben.hears('I could not refund that.');
    await ben.says('Refund €300 of order 2072.');
    await ben.says('Refund order 2072.');
    await expect.poll(sam.requests).toEqual(['Refund €180 to Ada']);
    await expect.poll(joe.requests).toEqual(['Refund €210 to Ben']);

    const [{ id }] = await sam.page.evaluate(async () => (await fetch('/approvals/api/inbox')).json());
    const approve = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: '{}' };
    const path = `/approvals/api/prompts/${id}/approve`;
    const send = async ([to, init]) => (await fetch(to, init)).json();
    expect(await joe.page.evaluate(send, [path, approve])).toMatchObject({ status: 'forbidden' });
    expect((await fetch(`${app.url}${path}`, approve)).status).toBe(401);

    await sam.presses('Approve');
    await joe.page.getByLabel('Reason').fill('It was <b>used</b>.');
    await joe.presses('Decline');
    await expect.poll(ada.cards).toContain('Refunded €180 Cast-iron casserole · order 1042 · RF-2');
    await expect.poll(ben.cards).toContain('Declined €210 Sleeping bag · order 2072 It was <b>used</b>.');
    expect(app.provider.payments).toMatchObject([{ order: 1041 }, { order: 1042 }]);
  });

  test('an error of the model and a retried request pay nothing twice', async () => {
    const app = await deploy();
    app.prefer(app.instances[0]);
    const ada = await customer(app, 'Ada');
    await ada.says('Refund order 1041, outage or not.');
    await ada.page.getByRole('button', { name: 'Try again' }).click();
    await ada.hears('That is refunded.');
    expect(app.modelCalls('outage')).toBe(2);
    expect(await ada.cards()).toEqual(['Refunded €38 Stoneware teapot · order 1041 · RF-1']);

    const message = { id: 'again', text: 'Refund €30 of the teapot.' };
    const sendToBoth = () =>
      Promise.all(app.instances.map(async (one) => (await postAsAda(one, message)).text()));
    await sendToBoth();
    await ada.hears('That order already has a refund');
    expect(await sendToBoth()).toEqual(['', '']);
    expect(app.modelCalls('€30')).toBe(1);
    expect(app.provider.payments).toHaveLength(1);
  });

  test('a SIGTERM lets an approved refund finish, and open pages do not hold the instance up', async () => {
    const app = await deploy();
    const [stopping, other] = app.instances;
    await other.signal('SIGKILL');
    const [ada, sam] = await Promise.all([customer(app, 'Ada'), approver(app, 'Sam')]);
    const release = app.provider.hold();
    await ada.says('Refund order 1042.');
    await ada.hears('Anything else meanwhile?');
    await sam.presses('Approve');
    await expect.poll(() => app.provider.payments).toHaveLength(1);

    const exited = stopping.signal('SIGTERM');
    await other.start();
    // Left to itself, Next.js would be gone by now.
    const live = await fetch(`${stopping.url}/api/chat/live`, { headers: { Cookie: 'customer=acme/ada' } });
    expect(live.status).toBe(503);
    release();
    expect(await exited).toEqual([143, null]);
    expect(await app.states()).toEqual(['succeeded']);
    await ada.hears('Refunded');
    expect(app.provider.payments).toHaveLength(1);
  });

  test('a SIGTERM lets a reply and its refund finish, even after the browser has hung up', async () => {
    const app = await deploy();
    const [stopping] = app.instances;
    const release = app.provider.hold();
    const hangUp = new AbortController();
    await postAsAda(stopping, { id: 'first', text: 'Refund order 1041.' }, { signal: hangUp.signal });
    await expect.poll(() => app.provider.payments).toHaveLength(1);
    hangUp.abort();

    const exited = stopping.signal('SIGTERM');
    const ada = await customer(app, 'Ada');
    release();
    expect(await exited).toEqual([143, null]);
    expect(await app.states()).toEqual(['succeeded']);
    await ada.hears('That is refunded.');
    expect(app.provider.payments).toHaveLength(1);
  });

  test('a kill in mid-call pays nothing again, and the inbox asks what happened', async () => {
    const app = await deploy();
    const [ada, sam] = await Promise.all([customer(app, 'Ada'), approver(app, 'Sam')]);
    app.provider.hold();
    await ada.says('Refund order 1042.');
    await ada.hears('Anything else meanwhile?');
    await sam.presses('Approve');
    await expect.poll(() => app.provider.payments).toHaveLength(1);
    await app.instances.find(({ name }) => name === app.provider.payments[0].by).signal('SIGKILL');

    await ada.hears('We are checking the payment');
    await sam.page.getByRole('link', { name: 'Look into it' }).click();
    await sam.presses('It is done');
    await ada.hears('Refunded');
    expect(app.provider.payments).toHaveLength(1);
  });

  test('with no settings it runs on SQLite, and refuses what is no message', async () => {
    const app = await instanceWith({});
    await app.start();
    const [ben, ivy] = await Promise.all([customer(app, 'Ben'), approver(app, 'Ivy')]);
    await ben.page.getByRole('button', { name: /Sleeping bag/ }).click();
    await ivy.presses('Approve');
    await ben.hears('Refunded');

    const statusOf = async (...request) => (await postAsAda(app, ...request)).status;
    expect(await statusOf({ id: 'a', text: ' ' })).toBe(400);
    expect(await statusOf({ id: 'a:reply', text: 'Hello' })).toBe(400);
    expect(await statusOf({ id: 'a', text: 'x'.repeat(20_000) })).toBe(413);
    expect(await statusOf({ id: 'a', text: 'Hello' }, { headers: { 'Content-Type': 'text/plain' } })).toBe(
      415,
    );
    expect(await statusOf({ id: 'a', text: 'Hello' }, { headers: { Cookie: '' } })).toBe(401);
  });

  test("the demo's sign-in lets nobody in unless it is asked for", async () => {
    const app = await instanceWith({ DEMO_SIGN_IN: '' });
    await app.start();
    expect(await (await fetch(app.url)).text()).toContain('Nobody can sign in');
    expect((await postAsAda(app, { id: 'a', text: 'Hello' })).status).toBe(401);
    const headers = { Cookie: 'employee=fay@acme.example' };
    expect((await fetch(`${app.url}/approvals/api/inbox`, { headers })).status).toBe(401);
  });
});

test('an instance that cannot open its store exits, and says why', async () => {
  const app = await instanceWith({ HANDRAISE_STORE: `postgres://me@127.0.0.1:${await freePort()}/support` });
  expect(await app.launch()).toEqual([1, null]);
  expect(app.output).toContain('Cannot reach the store');
});
