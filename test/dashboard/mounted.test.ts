import { expect, onTestFinished, test } from 'vitest';
import { open } from '../../dist/index.js';
import { createHandler } from '../../dist/server.js';
import { mounted, onPort } from '../http/mounted.js';
import { scratchFolder } from '../support/scratch.js';
import { inChromium, newPage } from './browser.js';

async function runtime(options) {
  const hr = await open({ home: scratchFolder(), ...options });
  onTestFinished(() => hr.close());
  return { hr };
}

const html = (text) => new Response(text, { headers: { 'Content-Type': 'text/html' } });

/** How frameworks hand a request under `base` to the handler. */
const MOUNTS = {
  'keeps the base path, and redirects a last slash away': (handler, request, url) =>
    url.pathname.endsWith('/') ? Response.redirect(url.href.slice(0, -1), 308) : handler(request),
  'takes the base path off': (handler, request, url, base) =>
    handler(new Request(url.href.replace(base, ''), request)),
};

/** The built handler in an app, and a browser with ann's cookie. */
async function app(base, mount = (handler, request) => handler(request)) {
  const handled = await mounted({ create: createHandler, runtime });
  const { url } = await onPort((request) => {
    const address = new URL(request.url);
    return address.pathname.startsWith(base) ? mount(handled.handler, request, address, base) : html('');
  });
  const page = await newPage();
  onTestFinished(() => page.close());
  const signIn = (value) => page.context().addCookies([{ name: 'user', value, url }]);
  await signIn('ann');
  return { ...handled, url, page, signIn };
}

inChromium(() => {
  test.for(Object.keys(MOUNTS))('the page works in an app that %s', async (name) => {
    const base = '/api/inbox';
    const { hr, page, url, ask } = await app(base, MOUNTS[name]);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => line.type() === 'error' && faults.push(line.text()));
    page.on('request', (request) => request.url().startsWith(url + base) || faults.push(request.url()));
    await ask('globex/chat', 'Not hers');
    for (const path of [base, `${base}/`]) {
      await page.goto('about:blank');
      await page.goto(url + path);
      const { id } = await ask('acme/chat', `Refund by ${path}?`);
      await page.getByRole('heading', { name: `Refund by ${path}?` }).waitFor();
      await page.getByRole('button', { name: 'Approve', exact: true, disabled: false }).click();
      expect(await hr.prompts.wait(id)).toMatchObject({ decisions: [{ type: 'approve', by: 'ann' }] });
    }
    expect(await page.locator('body').innerText()).not.toMatch(/Not hers|Sign out|Conches/);
    expect(faults).toEqual([]);
  });

  test('the page waits for a sign-in to the app, and asks for no token', async () => {
    const { page, url, ask, signIn } = await app('/approvals');
    await ask('globex/chat', 'Ship?');
    await signIn('nobody');
    await page.goto(`${url}/approvals`);
    await page.getByRole('heading', { name: 'Sign in to see your inbox' }).waitFor();
    expect(await page.locator('input').count()).toBe(0);
    await signIn('gus');
    await page.getByRole('heading', { name: 'Ship?' }).waitFor();
  });

  test("another site's page, which has the cookie sent, can neither answer, read, listen nor frame", async () => {
    const seen = [];
    const { hr, page, url, ask } = await app('/approvals', async (handler, request, { pathname }) => {
      const response = await handler(request);
      if (pathname.includes('/api/')) seen.push(`${request.headers.get('Cookie')} ${response.status}`);
      return response;
    });
    const { id } = await ask('acme/chat', 'Refund?');
    // A cookie goes to every port of its host.
    const other = await onPort(() => html(`<iframe src="${url}/approvals"></iframe>`));
    const notFramed = page.waitForEvent('console', (line) => line.text().includes('frame-ancestors'));
    await page.goto(other.url);
    await notFramed;
    for (const [method, path] of [
      ['POST', `prompts/${id}/approve`],
      ['GET', 'inbox'],
      ['GET', 'inbox/live'],
    ]) {
      const request = [`${url}/approvals/api/${path}`, { method, credentials: 'include', mode: 'no-cors' }];
      await page.evaluate((args) => fetch(...args).then(String, String), request);
    }
    expect(seen).toEqual(Array(3).fill('user=ann 403'));
    expect((await hr.prompts.get(id)).state).toBe('pending');
  });
});
