import type { RenderableProps } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from '../parts/icon.js';
import { useKeys } from '../parts/use-keys.js';
import { boardHref } from './address.js';

/** A panel over the board. It is no modal dialog, which would cover the warning that the server is gone. */
export function Drawer({ board, name, children }: RenderableProps<{ board: string; name: string }>) {
  const panel = useRef<HTMLDivElement>(null);
  const close = () => location.replace(boardHref(board));
  useLayoutEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    // The board is inert until the panel has gone.
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  useKeys((event) => {
    // A form within may take the key for itself.
    if (event.key === 'Escape') setTimeout(() => event.defaultPrevented || close());
    return false;
  });
  return (
    <div class="backdrop" onPointerDown={({ target, currentTarget }) => target === currentTarget && close()}>
      <div ref={panel} class="drawer" role="dialog" aria-label={name} tabIndex={-1}>
        <button class="quiet close" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
        {children}
      </div>
    </div>
  );
}
