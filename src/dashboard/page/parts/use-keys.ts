import { useLayoutEffect } from 'preact/hooks';

export const isInField = ({ target }: Event): boolean =>
  target instanceof Element && target.matches('input, textarea, select');

/**
 * Hears the keys that are neither typed into a field nor the browser's. `take` says whether it used one.
 * Letters and digits belong in `useCommands`.
 */
export function useKeys(take: (event: KeyboardEvent) => boolean): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if ((!isInField(event) || event.key === 'Escape') && take(event)) event.preventDefault();
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  });
}
