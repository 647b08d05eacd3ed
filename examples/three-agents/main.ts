// Three agents share one terminal. Start them with `npm run example:conch`, and read agent.ts first.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { concatMap, filter, firstValueFrom, startWith } from 'rxjs';
import { script } from './script.js';
import { conch, hr } from './stage.js';

const names = Object.keys(script);

// A question outlives its asker, so one from an interrupted run would still keep everyone silent.
for (const name of names) await hr.session(name).cancel();

let exits: Promise<unknown>[] = [];

// The host keeps the floor while the agents start, so that they always begin in the same order.
await conch.withTurn('host', async () => {
  console.log('Three agents, each in its own process, take turns to speak.\n');
  exits = names.map((name) => once(fork(new URL('agent.ts', import.meta.url), [name]), 'exit'));
  await Promise.race([untilAllAreInLine(), ...exits]);
  for (const name of names.toReversed()) await conch.give(name);
});

await Promise.all(exits);
console.log('\nEveryone has spoken.');
await hr.close();

function untilAllAreInLine(): Promise<unknown> {
  return firstValueFrom(
    hr.events({ kind: 'conch' }).pipe(
      startWith(undefined),
      concatMap(() => conch.status()),
      filter(({ queue }) => queue.length >= names.length),
    ),
  );
}
