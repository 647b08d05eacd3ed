import { chromium, type Browser } from 'playwright-core';
import { findProgram } from '../src/adapters/os/programs.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export const NO_BROWSER = `There is no Chromium: put one of ${NAMES.join(', ')} on PATH, or set CHROMIUM to its path.`;

export function findChromium(): string | undefined {
  return process.env.CHROMIUM || NAMES.map((name) => findProgram(name, '.', process.env.PATH)).find(Boolean);
}

/** Headless, and with none of its own traffic. */
export function launchChromium(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(NO_BROWSER);
  const args = [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--no-first-run',
  ];
  return chromium.launch({ executablePath, args });
}
