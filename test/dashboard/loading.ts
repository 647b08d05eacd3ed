/** Waits until every part of the screen has had its first read. Words alone may be the list's, or the last screen's. */
export const loaded = (page) => page.locator('main:not([aria-busy="true"])').waitFor({ state: 'attached' });

/** Goes to an address such as `#/board`, and waits until the page has drawn it. `page.goto` may return before that. */
export async function go(page, address) {
  await page.evaluate(async (hash) => {
    const before = location.href;
    location.hash = hash;
    // The page's own listener comes first, and has drawn by the time of this one.
    if (location.href !== before)
      await new Promise((resolve) => addEventListener('hashchange', resolve, { once: true }));
  }, address);
  await loaded(page);
}
