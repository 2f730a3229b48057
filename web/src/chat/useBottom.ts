import { type MouseEvent, type UIEvent, useCallback, useRef, useState } from 'react';

/** How near the end still counts as at it, in pixels. */
const slack = 40;

/** Keeps a scroller at its end while its content grows, until the member scrolls up or unfolds something. */
export function useBottom() {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const [away, setAway] = useState(false);

  const toBottom = useCallback(() => {
    following.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  const ref = useCallback(
    (element: HTMLDivElement) => {
      scroller.current = element;
      const observer = new ResizeObserver(() => {
        if (following.current) toBottom();
      });
      for (const box of [element, ...element.children]) observer.observe(box);
      return () => observer.disconnect();
    },
    [toBottom],
  );

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent) {
    if (scrollHeight - scrollTop - clientHeight < slack) following.current = true;
    else if (scrollTop < lastTop.current) following.current = false;
    lastTop.current = scrollTop;
    setAway(!following.current);
  }

  function onClick({ target }: MouseEvent) {
    if (target instanceof Element && target.closest('summary, .result')) following.current = false;
  }

  return { scrollerProps: { ref, onScroll, onClick }, away, toBottom };
}
