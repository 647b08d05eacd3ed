import { expect, test } from 'vitest';
import { dashboard, inChromium } from './browser.js';
import { walkMainPaths } from './main-paths.js';

inChromium(() => {
  test('the main paths work behind a proxy that ends TLS', { timeout: 180_000 }, async () => {
    const desk = await dashboard({ phone: true, tls: true });
    await walkMainPaths(desk);
    expect(desk.page.url()).toMatch(/^https:/);
  });
});
