import type { Frame, SectionName } from '../../view/frame.js';
import { topics } from '../../view/topics.js';
import { read, usesAppSignIn } from '../api.js';
import { signedIn, useValue } from '../live/store.js';
import { UNANNOUNCED_MS, useLive } from '../live/use-live.js';

export interface Section {
  name: SectionName;
  label: string;
  about: string;
  /** A person reaches no others. */
  isPersonal?: true;
}

const SECTIONS: Section[] = [
  { name: 'inbox', label: 'Inbox', about: 'What needs you now', isPersonal: true },
  { name: 'board', label: 'Board', about: 'Add tasks, and see them through' },
  { name: 'history', label: 'History', about: 'What was asked, and who decided', isPersonal: true },
  { name: 'agents', label: 'Agents', about: 'Connected coding agents, and going away' },
  { name: 'conches', label: 'Conches', about: 'Whose turn it is to speak' },
  { name: 'grants', label: 'Grants', about: 'What runs without asking', isPersonal: true },
  { name: 'actors', label: 'Actors', about: 'Any statechart, and how it came to its state' },
];

const PERSONAL_SECTIONS = SECTIONS.filter(({ isPersonal }) => isPersonal);

const useIsPerson = () => useValue(signedIn) !== undefined || usesAppSignIn;

export const useSections = (): Section[] => (useIsPerson() ? PERSONAL_SECTIONS : SECTIONS);

const TOPICS = ['prompt', 'task', 'grant', 'conch', 'handraise-session', 'handraise-chart'].map(topics.kind);

export function useFrame(): Frame | undefined {
  // Nothing in a person's frame changes unannounced, and each read would cost an app its check of their sign-in.
  const everyMs = useIsPerson() ? undefined : UNANNOUNCED_MS;
  return useLive(() => read<Frame>('view/frame'), {
    topics: [...TOPICS, topics.away],
    everyMs,
  }).value;
}

export const isInUse = ({ name }: Section, frame: Frame | undefined): boolean =>
  name === 'inbox' || (frame?.inUse.includes(name) ?? false);
