// Takes the README's picture of the dashboard again.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { open } from '../../src/index.js';
import { launchChromium } from '../browser.js';
import { serve } from '../serve.js';
import { setScene } from './scene.js';

const PICTURE = 'docs/reference/dashboard.png';

const browser = await launchChromium();
const home = await mkdtemp(join(tmpdir(), 'handraise-screenshot-'));
const hr = await open({ home, store: join(home, 'handraise.db') });
await setScene(hr);
const server = await serve(home);
try {
  const page = await browser.newPage({ viewport: { width: 1080, height: 520 }, deviceScaleFactor: 1.5 });
  await page.goto(server.link);
  await page.getByRole('button', { name: 'Approve', disabled: false }).waitFor();
  await page.screenshot({ path: PICTURE, animations: 'disabled' });
  console.log(PICTURE);
} finally {
  await Promise.all([browser.close(), server.stop(), hr.close()]);
  await rm(home, { recursive: true });
}
