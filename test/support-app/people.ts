import { expect, onTestFinished } from 'vitest';
import { newPage } from '../dashboard/browser.js';

/** A browser of their own, signed in by the app's first page. */
async function signIn({ url }, name) {
  const page = await newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults, "The page's errors, and its requests to anywhere else").toEqual([]);
  });
  await page.goto(url);
  await page.getByRole('button', { name }).click();
  return page;
}

export async function customer(app, name) {
  const page = await signIn(app, name);
  await page.waitForResponse('**/api/chat/live');
  const log = page.getByRole('log');
  return {
    page,
    hears: (words) => log.getByText(words).last().waitFor(),
    cards: async () =>
      (await log.getByRole('article').allInnerTexts()).map((text) => text.replace(/\s+/g, ' ')),
    async says(text) {
      await page.getByLabel('Message', { exact: true }).fill(text);
      await page.getByRole('button', { name: 'Send' }).click();
    },
  };
}

export async function approver(app, name) {
  const page = await signIn(app, name);
  await page.getByText('Live', { exact: true }).waitFor();
  return {
    page,
    sees: (words) => page.getByText(words).waitFor(),
    requests: () => page.getByRole('heading', { level: 3 }).allInnerTexts(),
    presses: (button) => page.getByRole('button', { name: button }).click(),
  };
}

/** The request that Ada's browser sends. */
export function postAsAda({ url }, message, init = {}) {
  const headers = { Cookie: 'customer=acme/ada', 'Content-Type': 'application/json', ...init.headers };
  return fetch(`${url}/api/chat`, { method: 'POST', body: JSON.stringify(message), ...init, headers });
}
