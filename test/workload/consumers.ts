import { lastValueFrom, toArray } from 'rxjs';
import { pick, STUMBLE } from './agent.js';

const NAME = 'relay';
const FILTER = { kind: 'prompt', entered: ['pending', 'approved', 'denied'], after: 0 };

const start = (agent, work) =>
  agent.hr.consume(NAME, FILTER, ({ seq, session }, { signal }) =>
    agent.do('handle', session, { seq }, async () => (await work(signal), { handled: true })),
  );

/** Has the consumer for a while. Some copies of its handler throw now and then. */
export async function consume(agent, roll) {
  const isFaulty = roll(3) === 0;
  const consumer = start(agent, async (signal) => {
    await agent.pause(pick(roll, [0, 0, 0, 1, 2, 6]), pick(roll, [signal, undefined]));
    if (isFaulty && roll(2) === 0) throw new Error(STUMBLE);
  });
  await agent.pause(pick(roll, [1, 3, 8]));
  await consumer.stop();
}

/** Gives the events that the consumer must have been given, once a sound copy of it has nothing left to do. */
export async function drainConsumer(agent) {
  const { hr } = agent;
  if (!(await hr.snapshots.get('handraise-consumer', NAME))) return [];
  const events = await lastValueFrom(hr.events({ ...FILTER, live: false }).pipe(toArray()));
  const isBehind = async () =>
    (await hr.snapshots.get('handraise-consumer', NAME)).snapshot.context.cursor <
      (events.at(-1)?.seq ?? 0) ||
    (await hr.snapshots.list({ kind: 'handraise-backlog', limit: 1000 })).some(
      ({ state }) => state !== 'idle',
    );
  const consumer = start(agent, () => {});
  do await agent.pause(1);
  while (await isBehind());
  await consumer.stop();
  return events
    .filter(({ session }) => session !== `consumers:${NAME}`)
    .map(({ seq, session }) => ({ seq, session }));
}
