import { useLayoutEffect } from 'preact/hooks';

/** Hears the keys that are neither typed into a field nor the browser's. `take` says whether it used one. */
export function useKeys(take: (event: KeyboardEvent) => boolean): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const isTyped = event.target instanceof Element && event.target.matches('input, textarea, select');
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if ((!isTyped || event.key === 'Escape') && take(event)) event.preventDefault();
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  });
}
