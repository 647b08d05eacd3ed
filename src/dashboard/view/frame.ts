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
  const has = (kind: string, ...except: string[]) =>
    counts.some((count) => count.kind === kind && !except.includes(count.state));
  const sections: [SectionName, boolean][] = [
    ['board', has('task')],
    ['history', has('prompt', 'queued', 'pending')],
    ['agents', has('handraise-session', 'gone')],
    ['conches', has('conch')],
    ['grants', has('grant', 'revoked')],
    ['actors', counts.length > 0],
  ];
  return sections.flatMap(([name, isInUse]) => (isInUse ? name : []));
}
