import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

/** Something to be read before it is agreed to. Put `scroller` on the box that scrolls, and `end` on its last child. */
export interface Reading {
  scroller: RefObject<HTMLDivElement | null>;
  end: RefObject<HTMLDivElement | null>;
  /** Absent until it has been drawn. */
  hasShownEnd?: boolean;
  showMore: (pages?: number) => void;
}

/** Another `subject` has to be read afresh. */
export function useReadToEnd(subject = ''): Reading {
  const scroller = useRef<HTMLDivElement>(null);
  const end = useRef<HTMLDivElement>(null);
  const [read, setRead] = useState<{ subject: string; hasShownEnd: boolean }>();
  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setRead((before) =>
        before?.subject === subject && before.hasShownEnd
          ? before
          : { subject, hasShownEnd: entries.some(({ isIntersecting }) => isIntersecting) },
      ),
    );
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, [subject]);
  const showMore = (pages = 1) => {
    // The next Space must scroll on, whichever button had the focus.
    if (document.activeElement?.matches('button')) scroller.current?.focus({ preventScroll: true });
    scroller.current?.scrollBy({ top: pages * 0.8 * scroller.current.clientHeight });
  };
  return { scroller, end, hasShownEnd: read?.subject === subject ? read.hasShownEnd : undefined, showMore };
}
