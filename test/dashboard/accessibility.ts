import axe from 'axe-core';
import { loaded } from './loading.js';

/**
 * Where the screen falls short of WCAG 2.2 AA and axe's best practices, or is wider than its window.
 * axe waits on timers, so the page's clock must not be paused.
 */
export async function accessibilityFaults(page) {
  // The page's policy would refuse a script element, and does not bind what the debugger evaluates.
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  await loaded(page);
  return page.evaluate(async () => {
    // A colour is judged where it ends, and not half-way through a fade.
    for (const animation of document.getAnimations())
      if (animation instanceof CSSTransition) animation.finish();
    const { violations } = await window.axe.run({
      preload: false,
      resultTypes: ['violations'],
      rules: { 'target-size': { enabled: true } },
    });
    const tooWide = [document.documentElement, document.querySelector('main')].filter(
      (element) => element && element.scrollWidth > element.clientWidth,
    );
    return [
      ...violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`),
      ),
      ...tooWide.map(({ localName }) => `<${localName}> scrolls sideways`),
    ];
  });
}
