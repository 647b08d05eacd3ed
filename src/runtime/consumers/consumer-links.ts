import { isOfKind } from '../engine/actor-kind.js';
import { link, watchLink, type Link } from '../engine/link.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { backlogKind, isBacklog } from './consumer-kinds.js';

/** Between a backlog that is stuck and its question. */
export const consumerLinks: Link[] = [
  watchLink(async (watcher, prompt, tx) => {
    if (!isBacklog(watcher) || !isOfKind(prompt, promptKind) || !prompt.snapshot.hasTag('finished')) return;
    const { decision } = prompt.snapshot.context;
    const type = decision?.type === 'reply' && decision.text === 'drop' ? 'drop' : 'retry';
    const backlog = await tx.get(backlogKind, watcher.id);
    if (backlog) await tx.send(backlog, { type, question: prompt.id, by: decision?.by });
  }),

  link(backlogKind, 'unstuck', async ({ question }, _, tx) => {
    const prompt = await tx.get(promptKind, question);
    if (prompt) await tx.send(prompt, { type: 'cancel', reason: 'The event has been handled.' });
  }),
];
