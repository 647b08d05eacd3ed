// Tells a key that is meant as a command from a letter of something typed, for the page and the terminal alike.
// The first letter of "yes, but" looks like a `y` until the next one comes, so a key answers only if it stands alone.

/** How long an answer is shown before it works, and the quiet before a key. A held key repeats sooner: at 660 ms under X11. */
export const ARMING_MS = 700;

/** The quiet after a key, which Enter cuts short. It is twice the usual time between two letters of a word. */
export const ALONE_MS = 500;

/** The quiet that ends a stretch of typing. A key that would be costly to take for a command waits as long. */
export const PAUSE_MS = 2000;

/** Why a key did nothing. */
export const SLIPS = {
  typing: 'That looks like typing, so nothing was answered. Keys work again after a pause.',
  tooSoon: 'Too soon: read this one first, then press again.',
  calledOff: 'Called off. Nothing was answered.',
};

export type Slip = keyof typeof SLIPS;

const TYPING = { type: 'slip', slip: 'typing' } as const;
const TOO_SOON = { type: 'slip', slip: 'tooSoon' } as const;

export interface Keystrokes {
  /** When the latest character came, by a monotonic clock. */
  lastAt: number;
  /** Whether that was part of something typed. */
  wasTyped: boolean;
  /** Whether it came too soon, as the second letter of a word does if the first has opened a menu. */
  wasEarly?: boolean;
  /** A key that acts at `dueAt`, unless another comes first. */
  waiting?: { key: string; dueAt: number };
}

export const NO_KEYSTROKES: Keystrokes = { lastAt: -Infinity, wasTyped: false };

export interface Situation {
  /** What the key does here. One that only `looks` moves, scrolls or opens a menu. After one that `quits`, a shell would get the rest. */
  role?: 'looks' | 'quits' | 'answers' | 'grants';
  isArmed: boolean;
  /** A reply is wanted, so that typing is no slip. */
  takesText: boolean;
}

type Verdict =
  | { type: 'act'; times: number }
  | { type: 'text'; text: string }
  | { type: 'slip'; slip: Slip }
  | { type: 'wait' };

export const isTyping = ({ wasTyped, lastAt }: Keystrokes, now: number): boolean =>
  wasTyped && now - lastAt < PAUSE_MS;

/** What a character means, given those before it. */
export function hear(
  before: Keystrokes,
  key: string,
  now: number,
  situation: Situation,
): [Keystrokes, Verdict] {
  const verdict = judge(before, key, now, situation);
  const isPatient = situation.role === 'grants' || (situation.takesText && situation.role === 'answers');
  const waiting =
    verdict.type === 'wait' ? { key, dueAt: now + (isPatient ? PAUSE_MS : ALONE_MS) } : undefined;
  // Whoever has scrolled with Space may answer at once.
  const lastAt = key === ' ' && verdict.type === 'act' ? before.lastAt : now;
  return [{ lastAt, wasTyped: verdict === TYPING, wasEarly: verdict === TOO_SOON, waiting }, verdict];
}

function judge(
  before: Keystrokes,
  key: string,
  now: number,
  { role, isArmed, takesText }: Situation,
): Verdict {
  if (isTyping(before, now)) return TYPING;
  if (before.waiting) {
    if (role === 'looks' && key === before.waiting.key) return { type: 'act', times: 2 };
    return takesText ? { type: 'text', text: before.waiting.key + key } : TYPING;
  }
  const followsAnother = now - before.lastAt < ARMING_MS;
  // What began at another item is no reply to this one.
  if (!role) return takesText && !followsAnother ? { type: 'text', text: key } : TYPING;
  if (role === 'quits') return { type: 'wait' };
  if (role === 'looks') {
    if (key !== ' ' && followsAnother && before.wasEarly) return TYPING;
    return key !== ' ' && takesText && !followsAnother ? { type: 'wait' } : { type: 'act', times: 1 };
  }
  return followsAnother || !(isArmed || takesText) ? TOO_SOON : { type: 'wait' };
}
