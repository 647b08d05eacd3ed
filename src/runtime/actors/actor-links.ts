import { link, watchLink, type Link } from '../engine/link.js';
import { endingOf, post } from './delivery/messages.js';
import { RUNNERS_DIED } from './delivery/relatives.js';
import { updateRegistry } from './delivery/stopping.js';
import { answerStuck } from './delivery/stuck.js';
import { activityKind, isActivity, type ActivityData, referenceToActivity } from './invoked/activity-kind.js';
import { observe } from './invoked/requests.js';

/** How news reaches users' actors. None of this needs their machines, so the command line can do it too. */
export const actorLinks: Link[] = [
  watchLink(async (watcher, source, tx) => {
    if (isActivity(watcher)) await observe(watcher, source, tx);
    else if (!watcher.kind.startsWith('handraise')) await answerStuck(watcher, source, tx);
  }),

  link(activityKind, 'ended', async (_, activity, tx) => {
    const { snapshot } = activity;
    const data = await tx.json<ActivityData>(activity, 'data');
    const lost = { error: RUNNERS_DIED, marks: [{ path: ['error'] }] };
    const isDone = snapshot.matches('done');
    const parts = isDone || snapshot.context.deaths < snapshot.context.work.mostTries ? data : lost;
    const message = endingOf(referenceToActivity(activity), isDone ? 'done' : 'error', parts ?? {}, tx.at);
    await updateRegistry(tx, snapshot.context.work.root, [activity.id]);
    await post(tx, snapshot.context.work.parent, message);
  }),
];
