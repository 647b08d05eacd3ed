import type { ByOptions, Conch, ConchReceipt } from '../../index.js';
import { EXIT } from '../exit-code.js';
import { Refusal } from '../failure.js';
import { onlyMatch } from '../ids.js';
import type { Invocation } from '../invocation.js';
import { pasteableLine } from '../location.js';
import { print, printJson } from '../output.js';
import { describeHolder, describeWaiter } from './wording.js';

/** `name` is a session, or the start of a ticket. */
export async function give(
  { json }: Invocation,
  conch: Conch,
  name: string,
  { by }: ByOptions,
): Promise<number> {
  const { queue } = await conch.status();
  const waiter =
    queue.find(({ session }) => session === name) ??
    onlyMatch(
      name,
      queue.filter(({ ticket }) => ticket.startsWith(name.toLowerCase())),
      describeWaiter,
    );
  const receipt = await conch.give(waiter?.ticket ?? name, { by });

  if (json) printJson(receipt);
  if (receipt.status === 'notFound') {
    const waiting = (await conch.status()).queue.map(describeWaiter);
    const instead = waiting.length > 0 ? 'These are waiting:' : 'Nobody is waiting.';
    throw new Refusal(`"${name}" is not in line for the conch "${conch.name}". ${instead}`, waiting);
  }
  if (!json) print([[`${waiter?.session ?? name} is next in line.`]]);
  return EXIT.done;
}

/** Reports a bump or a clear, and who has the floor after it. */
export async function reportEnding(
  { json, location }: Invocation,
  conch: Conch,
  receipt: ConchReceipt,
): Promise<number> {
  const { holder } = await conch.status();
  const now = holder ? describeHolder(holder) : 'Nobody has the floor.';

  if (json) printJson(receipt);
  if (receipt.status === 'awaitingHuman') {
    throw new Refusal(`Nothing has changed: ${now} Answer it, or end the wait with:`, [
      pasteableLine(location, 'conch', 'clear', '--force', '--conch', conch.name),
    ]);
  }
  if (!json)
    print([[`${receipt.status === 'recorded' ? 'Ended the turn.' : 'There was no turn to end.'} ${now}`]]);
  return EXIT.done;
}
