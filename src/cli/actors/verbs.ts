import type { ActorFilter, ByOptions, SendOptions } from '../../index.js';
import type { ActorAdmin } from '../../internal.js';
import { awaitsMachine, eventName } from '../../text/describe.js';
import { EXIT, Refusal } from '../exit.js';
import { pasteableLine, type Invocation } from '../invocation.js';
import { Handraise } from '../library.js';
import { table } from '../output/columns.js';
import { note, outputColumns, print, printJson, type Span } from '../output/print.js';
import { reportLines } from './report.js';

/** Refuses a machine that the store has never been given, which is most likely mistyped. */
async function adminFor({ hr }: Invocation, kind: string | undefined): Promise<ActorAdmin> {
  const admin = await Handraise.actorAdminOf(hr);
  const machines = await admin.machines();
  if (kind === undefined || machines.includes(kind)) return admin;
  const instead = machines.length > 0 ? 'It has these:' : 'It has none: check --home and --store.';
  throw new Refusal(`The store has no machine "${kind}" of yours. ${instead}`, machines);
}

const noSuchActor = (kind: string, id: string) =>
  new Refusal(`No ${kind} has the id "${id}". "handraise actor list" shows those that there are.`);

export async function list(
  invocation: Invocation,
  filter: ActorFilter & { machine?: string },
): Promise<number> {
  const actors = await (await adminFor(invocation, filter.machine)).list(filter);
  const rows = actors.map(({ kind, id, state, snapshot: { status }, timers }): Span[] => [
    kind,
    id,
    timers.some(({ failures }) => failures)
      ? { text: 'stuck', tone: 'red' }
      : { text: status, tone: status === 'active' ? 'cyan' : 'dim' },
    state,
  ]);
  if (invocation.json) printJson(actors);
  else if (rows.length === 0) note('There are no such actors.');
  else {
    const { lines, isCut } = table(['MACHINE', 'ID', 'STATUS', 'STATE'], rows, outputColumns());
    print(lines);
    if (isCut) note('Text that ends in … is cut. --json has all of it.');
  }
  if (actors.length === filter.limit)
    note(`There may be more. Add --after ${actors.at(-1)?.createdSeq} to see them.`);
  return EXIT.done;
}

export async function show(invocation: Invocation, kind: string, id: string): Promise<number> {
  const report = await (await adminFor(invocation, kind)).show(kind, id);
  if (!report) throw noSuchActor(kind, id);
  const command = (...words: string[]) => pasteableLine(invocation.location, ...words);
  if (invocation.json) printJson(report);
  else print(reportLines(report, command, outputColumns()));
  return EXIT.done;
}

export async function send(
  invocation: Invocation,
  { kind, id }: { kind: string; id: string },
  event: { type: string },
  options: SendOptions & ByOptions,
): Promise<number> {
  const admin = await adminFor(invocation, kind);
  const receipt = await admin.send(kind, id, event, options);
  const say = (text: string) => invocation.json || print([[text]]);
  if (invocation.json) printJson(receipt);
  if (receipt.status === 'notFound') throw noSuchActor(kind, id);
  if (receipt.status === 'ended') throw new Refusal(`${kind} ${id} has ended, and takes no more events.`);
  if (receipt.status === 'duplicate') {
    say(`${kind} ${id} has already had an event with this key. Nothing has changed.`);
    return EXIT.done;
  }

  const machine = await admin.machineAwaitedBy({ kind, id });
  const { state = 'gone', timers = [] } = (await invocation.hr.snapshots.get(kind, id)) ?? {};
  const hasThrown = timers.some((one) => one.failures && one.event === event.type);
  const what = `"${eventName(event.type)}"`;
  say(
    machine || hasThrown
      ? `Stored ${what} for ${kind} ${id}.`
      : `Sent ${what}. ${kind} ${id} is now in "${state}".`,
  );
  if (machine) note(awaitsMachine(machine));
  else if (hasThrown)
    note(
      `Its step has thrown, and will be tried again. See: ${pasteableLine(invocation.location, 'actor', 'show', kind, id)}`,
    );
  return EXIT.done;
}

export async function remove(
  invocation: Invocation,
  kind: string,
  id: string,
  options: ByOptions,
): Promise<number> {
  const receipt = await (await adminFor(invocation, kind)).delete(kind, id, options);
  if (invocation.json) printJson(receipt);
  if (receipt.status === 'notFound') throw noSuchActor(kind, id);
  if (!invocation.json) print([[`Deleted ${kind} ${id}, and all below it.`]]);
  return EXIT.done;
}
