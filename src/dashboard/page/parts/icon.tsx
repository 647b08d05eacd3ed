const RING = 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14';

const PATHS = {
  inbox: 'M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4',
  board: 'M3 4h3.5v12H3zM8.3 4h3.4v7H8.3zM13.5 4H17v9.5h-3.5z',
  conches: 'M3 8v4h3l4 4V4L6 8zM13 7.5q1.8 2.5 0 5M15.3 5q3.6 5 0 10',
  grants: 'M10 2.5l6 2.5v5q0 5-6 7.5Q4 15 4 10V5zM7.5 10l2 2 3-4',
  actors: 'M3 3h6v5H3zM11 12h6v5h-6zM6 8v6.5h5M14 12V5.5H9',
  history: 'M3.3 8A7 7 0 1 1 3.6 13M3 4v4h4M10 6.5V10l2.5 1.5',
  agents: 'M4 7h12v9H4zM10 7V3.5M7.5 11v1M12.5 11v1M2 10.5v2M18 10.5v2',
  search: 'M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M13 13l4 4',
  add: 'M10 4v12M4 10h12',
  more: 'M4 10h.5M9.75 10h.5M15.5 10h.5',
  bell: 'M4 14l1.5-2V8a4.5 4.5 0 0 1 9 0v4l1.5 2zM8.5 17h3',
  approval: 'M4 6l4 4-4 4M10.5 14H16',
  question: 'M7 7.5a3 3 0 1 1 4.5 2.6Q10 11 10 12.3M10 15.5v.1',
  notRun: `${RING}M10 6.5V10l2.5 1.5`,
  unknown: 'M10 3l7.5 13.5h-15zM10 8.5v3M10 14v.1',
  blocked: `${RING}M5 5l10 10`,
  review: 'M2 10q8-10 16 0-8 10-16 0M10 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4',
  done: `${RING}M7 10l2.2 2.2L13 8`,
  back: 'M12 4l-6 6 6 6',
  close: 'M5 5l10 10M15 5L5 15',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
