const PREFIX = 'task:';

/** The session that all of a task's attempts ask in. That is what ties a prompt to its task. */
export const sessionOfTask = (id: string): string => PREFIX + id;

export const taskOfSession = (session: string): string => session.slice(PREFIX.length);

/** By its form alone. A user may name a session so too, so look the task up before treating it as one's. */
export const isTaskSession = (session: string): boolean => session.startsWith(PREFIX);
