import { createAtom } from '@xstate/store';
import { useLayoutEffect } from 'preact/hooks';

/** The parts of the screen that have yet to show what was asked of them. */
const parts = createAtom<symbol[]>([]);

export const isLoading = createAtom(() => parts.get().length > 0);

/** The screen counts as loading until the result is first called. */
export function startLoading(): () => void {
  const part = Symbol();
  parts.set((all) => [...all, part]);
  return () => parts.set((all) => all.filter((one) => one !== part));
}

/** For a wait that is no read, since `useLive` tells of its own. */
export function useLoadingWhile(isWaiting: boolean): void {
  useLayoutEffect(() => (isWaiting ? startLoading() : undefined), [isWaiting]);
}
