import { Handraise } from '../../internal.js';

export type { AgentSession } from '../../internal.js';

export type SectionName = 'inbox' | 'board' | 'history' | 'agents' | 'conches' | 'grants' | 'actors';

/** What the page shows around every section. */
export interface Frame {
  /** The sections that have something in them. */
  inUse: SectionName[];
  isAway: boolean;
}

export async function sectionsInUse(hr: Handraise): Promise<SectionName[]> {
  const counts = await (await Handraise.surveyOf(hr)).counts();
  const statesOf = (kind: string) => counts.flatMap((count) => (count.kind === kind ? count.state : []));
  const has = (kind: string, ...except: string[]) => statesOf(kind).some((state) => !except.includes(state));
  const hasFinishedTask = statesOf('task').some((state) => state === 'done' || state === 'archived');
  const sections: [SectionName, boolean][] = [
    ['board', has('task')],
    ['history', has('prompt', 'queued', 'pending') || hasFinishedTask],
    ['agents', has('handraise-session', 'gone')],
    ['conches', has('conch')],
    ['grants', has('grant', 'revoked')],
    ['actors', counts.length > 0],
  ];
  return sections.flatMap(([name, isInUse]) => (isInUse ? name : []));
}
