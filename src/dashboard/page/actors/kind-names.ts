const PLURALS: Record<string, string> = {
  prompt: 'Prompts',
  grant: 'Grants',
  conch: 'Conches',
  job: 'Jobs',
  task: 'Tasks',
  notification: 'Notifications',
  'handraise-activity': 'Activities',
  'handraise-session': 'Agents’ sessions',
  'handraise-person': 'People',
  'handraise-listener': 'Chat listeners',
  'handraise-consumer': 'Consumers',
  'handraise-backlog': 'Consumers’ backlogs',
};

/** The name of a kind's list. A user's machine goes by its id. */
export const listNameOf = (kind: string): string => (Object.hasOwn(PLURALS, kind) && PLURALS[kind]) || kind;
