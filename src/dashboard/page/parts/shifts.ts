import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Less than this, as when a time beside it gains a digit, puts nothing else under a finger. */
const SHIFT_PX = 16;

const checks = new Set<() => void>();
const checkAll = () => checks.forEach((check) => check());

// Only Chromium reports layout shifts, so every change to the page is followed by a look at where things are.
new MutationObserver(checkAll).observe(document.body, {
  subtree: true,
  childList: true,
  characterData: true,
  // Not every attribute: each button of a long list changes one as it is armed, and that moves nothing.
  attributeFilter: ['class', 'style', 'open', 'hidden'],
});
addEventListener('resize', checkAll);

/** Tells when the page's layout moves an element. Scrolling does not count, since the human does that. */
export function useShifts(ref: RefObject<HTMLElement | null>, onShift: () => void): void {
  const latest = useRef(onShift);
  latest.current = onShift;
  useLayoutEffect(() => {
    let known = placeOf(ref.current);
    const check = () => {
      const place = placeOf(ref.current);
      if (Math.hypot(place.x - known.x, place.y - known.y) < SHIFT_PX) return;
      known = place;
      latest.current();
    };
    checks.add(check);
    return () => void checks.delete(check);
  }, []);
}

function placeOf(element: Element | null): { x: number; y: number } {
  if (!(element instanceof HTMLElement)) return { x: 0, y: 0 };
  const { x, y } = placeOf(element.offsetParent);
  return { x: x + element.offsetLeft, y: y + element.offsetTop };
}
