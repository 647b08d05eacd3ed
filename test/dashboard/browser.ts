import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { findChromium, launchChromium, NO_BROWSER } from '../../scripts/browser.js';
import { open } from '../../src/index.js';
import { programPath, startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';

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

export const newPage = () => browser.newPage();

/** A real `serve` on a scratch home, a runtime on the same, and a page that has yet to be opened. */
export async function dashboard(...flags) {
  const home = scratchFolder();
  const hr = await open({ home });
  onTestFinished(() => hr.close());
  const serve = async (port) => {
    const server = startProgram('handraise', ['serve', '--json', '--home', home, '--port', port, ...flags]);
    return { ...server, ...(await server.next()) };
  };
  const server = await serve('0');

  const page = await newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => request.url().startsWith(server.localUrl) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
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
    heading: (name) => page.getByRole('heading', { name, exact: true }).waitFor(),
    row: (words) => page.getByRole('list', { name: 'Inbox' }).getByRole('link').filter({ hasText: words }),

    /** Presses a button's key, once the button takes answers. */
    press: async (key, name) => {
      await button(name).waitFor();
      await page.keyboard.press(key);
    },

    /** Starts `handraise run` in a process of its own, and gives how it ends. */
    run: async (...command) => {
      const child = spawn(process.execPath, [
        programPath('handraise'),
        'run',
        '--home',
        home,
        '--',
        ...command,
      ]);
      onTestFinished(() => child.kill('SIGKILL'));
      const [stdout, stderr, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, 'exit'),
      ]);
      return { code, stdout, stderr };
    },
  };
}
