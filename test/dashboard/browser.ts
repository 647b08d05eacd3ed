import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { findChromium, launchChromium, NO_BROWSER } from '../../scripts/browser.js';
import { open } from '../../src/index.js';
import { programPath, startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { accessibilityFaults } from './accessibility.js';
import { go, loaded } from './loading.js';
import { tlsProxy } from './tls-proxy.js';

let browser;

/** Without a browser these tests are skipped, and say so. In CI they fail instead. */
export function inChromium(tests) {
  const isSkipped = !findChromium() && !process.env.CI;
  if (isSkipped) process.stderr.write(`Skipping the dashboard's tests in a browser. ${NO_BROWSER}\n`);
  describe.skipIf(isSkipped)('in Chromium', () => {
    beforeAll(async () => void (browser = await launchChromium()), 60_000);
    afterAll(() => browser?.close(), 60_000);
    tests();
  });
}

const PHONE = { width: 390, height: 720 };
const DESKTOP = { width: 1280, height: 800 };

/** In a browser profile of its own, in which `page.context().newPage()` opens another tab. */
export async function newPage({ phone = false, dark = false, tls = false } = {}) {
  const context = await browser.newContext({
    ...(phone ? { viewport: PHONE, hasTouch: true, isMobile: true } : { viewport: DESKTOP }),
    colorScheme: dark ? 'dark' : 'light',
    // The proxy's certificate is its own making.
    ignoreHTTPSErrors: tls,
  });
  return context.newPage();
}

/**
 * A real `serve` on a scratch home, a runtime on the same, and a page that has yet to be opened, at `server.link`.
 * Options may come before the flags: `phone` (with touch), `dark`, `tls` (behind a proxy), the URL of a `store`, and
 * the server's `cwd`.
 */
export async function dashboard(...args) {
  const [{ store, cwd, ...device }, ...flags] = typeof args[0] === 'object' ? args : [{}, ...args];
  const home = scratchFolder();
  const hr = await open({ home, store });
  onTestFinished(() => hr.close());
  const location = ['--home', home, ...(store ? ['--store', store] : [])];
  const proxy = device.tls ? await tlsProxy(() => server.localUrl) : undefined;
  if (proxy) flags.push('--public-url', proxy);
  const serve = async (port) => {
    const server = startProgram('handraise', ['serve', '--json', ...location, '--port', port, ...flags], {
      cwd,
    });
    return { ...server, ...(await server.next()) };
  };
  const server = await serve('0');

  /** Starts the command line in a process of its own, and gives how it ends. */
  const cli = async (...words) => {
    const child = spawn(process.execPath, [programPath('handraise'), ...location, ...words]);
    onTestFinished(() => child.kill('SIGKILL'));
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    return { code, stdout, stderr };
  };

  const page = await newPage(device);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  page.on(
    'request',
    (request) => request.url().startsWith(proxy ?? server.localUrl) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.context().close();
    expect(faults, "The page's errors, and its requests to anywhere else").toEqual([]);
  });

  const button = (name) => page.getByRole('button', { name, exact: true, disabled: false });
  return {
    hr,
    home,
    page,
    server,
    button,
    restart: () => serve(new URL(server.localUrl).port),
    go: (address) => go(page, address),
    loaded: () => loaded(page),
    heading: (name) => page.getByRole('heading', { name, exact: true }).waitFor(),
    row: (words) => page.getByRole('list', { name: 'Inbox' }).getByRole('link').filter({ hasText: words }),

    /** Goes to a section by the navigation, through More if it has no link there. */
    section: async (name) => {
      const link = (words) => page.getByRole('link', { name: new RegExp(`^${words}`) });
      const inBar = (words) => page.getByRole('navigation', { name: 'Sections' }).locator(link(words));
      await page.locator('nav[aria-busy="false"]').waitFor();
      if (await inBar(name).isVisible()) return inBar(name).click();
      await inBar('More').click();
      await page.getByRole('main').locator(link(name)).click();
    },

    /** Presses a button's key, once the button takes answers. */
    press: async (key, name) => {
      await button(name).waitFor();
      await page.keyboard.press(key);
    },

    cli,
    run: (...command) => cli('run', '--', ...command),
    accessible: async () => expect(await accessibilityFaults(page)).toEqual([]),
    shot: async (path) => {
      await loaded(page);
      await page.screenshot({ path, animations: 'disabled' });
    },
  };
}
